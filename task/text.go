package task

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"tipster/lm"
	"tipster/verifier"
)

const (
	roomToReason   = 512  // tokens, also where no target shows how long a reply is
	maxReplyTokens = 8192 // unless max_tokens is set
	maxNamedKeys   = 30
)

var (
	exactKind = textKind(useFinalAnswers, fixedPrompt("Reply with the answer only, and no other text."))
	rougeKind = textKind(useReferences, overlapPrompt)
	sariKind  = textKind(useReferences, fixedPrompt("Rewrite the text so that it is easier to read, and keep its meaning. Reply with the simpler text only."))
	jsonKind  = textKind(useWholeValues, jsonPrompt)

	numberKind = kind{
		prepare: useFinalAnswers,
		defaults: func(*loader, []Example) (string, lm.Sampling) {
			return "Solve the problem step by step. End your reply with the final answer as a number.", lm.Sampling{MaxTokens: roomToReason}
		},
		stratum:     lengthClass,
		showWorking: func(e *Example) string { return withAnswer(e.Reasoning, e.Target) },
	}

	// openKind leaves it to a judge or a program to say what a good reply is.
	openKind = kind{
		prepare: useReferences,
		defaults: func(_ *loader, examples []Example) (string, lm.Sampling) {
			return "You are a helpful assistant.", lm.Sampling{MaxTokens: max(roomToReason, replyTokens(examples))}
		},
		stratum: lengthClass,
	}
)

// textKind is for a verifier whose right reply is much like the target.
func textKind(prepare func(*loader) error, prompt func(*loader, []Example) string) kind {
	defaults := func(l *loader, examples []Example) (string, lm.Sampling) {
		return prompt(l, examples), lm.Sampling{MaxTokens: replyTokens(examples)}
	}
	return kind{prepare: prepare, defaults: defaults, stratum: lengthClass}
}

// lengthClass stands in for difficulty, and keeps the cost of a sample like that of the whole.
func lengthClass(e *Example) string { return strconv.Itoa(bits.Len(uint(len(e.Input)))) }

func refuseLabels(l *loader) error {
	if len(l.spec.Labels) > 0 {
		return fmt.Errorf("the %s verifier has no labels; leave out --labels", l.kindName())
	}
	return nil
}

// useReferences takes a list as several right answers.
func useReferences(l *loader) error {
	for e := range l.given.all() {
		switch {
		case len(e.References) > 0:
			e.Target = e.References[0]
		case e.References != nil && l.needsTarget():
			return e.errorf("the list of targets is empty; fill it in or remove the row")
		case e.References != nil:
			e.Target = ""
		}
		if len(e.References) < 2 {
			e.References = nil
		}
	}
	return refuseLabels(l)
}

// useWholeValues takes a list as one JSON value.
func useWholeValues(l *loader) error {
	for e := range l.given.all() {
		e.References = nil
	}
	return refuseLabels(l)
}

// replyTokens leaves room for half as much again as the longest target. It needs no vocabulary: a
// token holds about three Latin letters or spaces, and at worst one byte of anything else.
func replyTokens(examples []Example) int {
	if len(examples) == 0 {
		return roomToReason
	}
	const thirds, step = 3, 16
	longest := 0
	for i := range examples {
		target, size := examples[i].Target, 0
		for j := range len(target) {
			if c := rune(target[j]); c == ' ' || c <= unicode.MaxASCII && unicode.IsLetter(c) {
				size++
			} else {
				size += thirds
			}
		}
		longest = max(longest, size/thirds)
	}
	return min((longest*3/2/step+2)*step, maxReplyTokens)
}

func fixedPrompt(text string) func(*loader, []Example) string {
	return func(*loader, []Example) string { return text }
}

// overlapPrompt says how long a reply should be, since overlap is scored for precision too.
func overlapPrompt(l *loader, examples []Example) string {
	prompt := "Respond to the text"
	if l.targetName == "summary" || l.targetName == "highlights" {
		prompt = "Summarize the text"
	}
	if len(examples) == 0 {
		return prompt + "."
	}
	const nearest = 5
	words := 0
	for i := range examples {
		words += countWords(examples[i].Target)
	}
	return fmt.Sprintf("%s in about %d words.", prompt, max(1, (words/len(examples)+nearest/2)/nearest)*nearest)
}

// jsonPrompt names the keys, which a student could not guess.
func jsonPrompt(_ *loader, examples []Example) string {
	const sample = 1000
	keys := map[string]bool{}
	for _, e := range examples[:min(len(examples), sample)] {
		var object map[string]json.RawMessage
		if json.Unmarshal([]byte(e.Target), &object) == nil {
			for key := range object {
				keys[strconv.Quote(key)] = true
			}
		}
	}
	if len(keys) == 0 || len(keys) > maxNamedKeys {
		return "Reply with JSON only, and no other text."
	}
	return "Reply with a JSON object that has the keys " + strings.Join(slices.Sorted(maps.Keys(keys)), ", ") + ", and no other text."
}

// isOpen reports that the verifier can do without targets.
func isOpen(verifierName string) bool {
	return slices.Contains([]string{"judge", "exec", verifier.CustomKind}, verifier.Kind(verifierName))
}

// ScoresOverlap reports that a reply is not right or wrong, but shares more or fewer words with a reference.
func (t *Task) ScoresOverlap() bool { return t.VerifierName == "rouge" || t.VerifierName == "sari" }
