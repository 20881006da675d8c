package verifier

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"tipster/verifier/numeral"
)

// exact accepts a reply that is a target and nothing else.
type exact struct{}

func newExact(Options) (Verifier, error) { return exact{}, nil }

func (exact) Verify(c Case, output string) (Result, error) {
	if absurd(output) {
		return tooLong(), nil
	}
	reply := plain(output)
	for _, target := range c.targets() {
		if slices.Contains(exactSpellings(target), reply) {
			return right(), nil
		}
	}
	want := exactSpellings(c.Target)[0]
	switch {
	case strings.EqualFold(reply, want):
		return wrong("The reply differs only in letter case from the right one, " + quote(want) + "."), nil
	case want != "" && strings.Contains(reply, want):
		return wrong("The reply must be " + quote(want) + " and nothing else, but it has more text."), nil
	default:
		return wrong("The reply is " + quote(reply) + ", but must be exactly " + quote(want) + "."), nil
	}
}

// exactSpellings lists the replies that match a target, the shortest form first.
func exactSpellings(target string) []string {
	target = plain(target)
	if final, marked := finalAnswer(target); marked {
		if last, found := numeral.Last(final); found && last.Text == final {
			return []string{final, strings.ReplaceAll(final, ",", ""), target}
		}
	}
	return []string{target}
}

// plain removes the differences that nobody can see: surrounding space, CRLF and how accents are encoded.
func plain(text string) string {
	return norm.NFC.String(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n"))
}

func (exact) Settled(string) bool { return false }

func (exact) Metrics() []Metric { return []Metric{accuracy} }
