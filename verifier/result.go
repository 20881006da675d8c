package verifier

import (
	"strings"
	"unicode/utf8"
)

const (
	// maxTextBytes is far past any honest reply, and bounds the work that one can cause.
	maxTextBytes = 1 << 20
	// maxQuotedBytes keeps feedback short enough for a small model to read many.
	maxQuotedBytes = 200
)

func absurd(text string) bool { return len(text) > maxTextBytes }

func tooLong() Result { return wrong("The reply is far too long.") }

func wrong(feedback string) Result { return Result{Feedback: feedback} }

func right() Result { return Result{Score: 1, Feedback: "Correct."} }

func wellFormed(r Result) Result {
	r.WellFormed = true
	return r
}

// quote shows the start of a text, on one line.
func quote(text string) string { return `"` + oneLine(text, maxQuotedBytes) + `"` }

// oneLine cuts text to about limit bytes, and turns control characters into spaces.
func oneLine(text string, limit int) string {
	if text = strings.TrimSpace(text); len(text) > limit {
		for limit > 0 && !utf8.RuneStart(text[limit]) {
			limit--
		}
		text = text[:limit] + "..."
	}
	return strings.Map(func(r rune) rune { return max(r, ' ') }, text)
}
