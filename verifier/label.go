package verifier

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// label accepts a reply that is the target and nothing else.
type label struct {
	names []string
	keys  []string // LabelKey of each name
}

func newLabel(options Options) (Verifier, error) {
	if len(options.Labels) == 0 {
		return nil, errors.New("the label verifier needs labels")
	}
	v := label{names: slices.Clone(options.Labels)}
	for _, name := range v.names {
		key := LabelKey(name)
		if key == "" {
			return nil, fmt.Errorf("the label %q is empty", name)
		}
		if i := slices.Index(v.keys, key); i >= 0 {
			return nil, fmt.Errorf("%q and %q are the same label: case and a final full stop are ignored", v.names[i], name)
		}
		v.keys = append(v.keys, key)
	}
	return v, nil
}

// LabelKey is equal for two texts that count as the same label: it ignores surrounding space, letter
// case and one final full stop.
func LabelKey(text string) string {
	return foldCase(strings.TrimSuffix(strings.TrimSpace(text), "."))
}

// foldCase works letter by letter, so the fold of a prefix is a prefix of the fold.
func foldCase(text string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text)
}

func (v label) Verify(c Case, output string) (Result, error) {
	want := slices.Index(v.keys, LabelKey(c.Target))
	if want < 0 {
		return Result{}, fmt.Errorf("the target %q is not one of the labels %s", c.Target, strings.Join(v.names, ", "))
	}
	switch got := slices.Index(v.keys, LabelKey(output)); {
	case got == want:
		return right(), nil
	case got >= 0:
		return wrong(fmt.Sprintf("The reply is %q, but the right label is %q.", v.names[got], v.names[want])), nil
	default:
		return wrong(fmt.Sprintf("The reply must be a label and nothing else; the right one is %q.", v.names[want])), nil
	}
}

func (v label) Settled(partialOutput string) bool {
	reply := withoutCutCharacter(partialOutput)
	start := foldCase(strings.TrimLeftFunc(reply, unicode.IsSpace))
	whole := LabelKey(reply)
	return !slices.ContainsFunc(v.keys, func(key string) bool {
		return key == whole || strings.HasPrefix(key, start)
	})
}

// withoutCutCharacter drops the first bytes of a character whose rest is in the next token, whether
// they come raw or already replaced by U+FFFD.
func withoutCutCharacter(text string) string {
	for range utf8.UTFMax - 1 {
		last, size := utf8.DecodeLastRuneInString(text)
		if last != utf8.RuneError {
			break
		}
		text = text[:len(text)-size]
	}
	return text
}

func (label) Answers(c Case) []string {
	given := strings.TrimSuffix(strings.TrimSpace(c.Target), ".")
	var answers []string
	for _, spelling := range []string{given, capitalise(given), strings.ToLower(given)} {
		for _, answer := range []string{spelling, spelling + "."} {
			if LabelKey(answer) == LabelKey(c.Target) && !slices.Contains(answers, answer) {
				answers = append(answers, answer)
			}
		}
	}
	return answers
}

func capitalise(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToTitle(first)) + strings.ToLower(text[size:])
}
