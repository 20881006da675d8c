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
	names     []string
	classes   map[string]int // the index in names, by key
	matchCase bool
}

func newLabel(options Options) (Verifier, error) {
	if len(options.Labels) == 0 {
		return nil, errors.New("the label verifier needs labels")
	}
	v := label{names: slices.Clone(options.Labels), classes: map[string]int{}, matchCase: options.MatchCase}
	for class, name := range v.names {
		key := v.key(name)
		if key == "" {
			return nil, fmt.Errorf("the label %q is empty", name)
		}
		if other, taken := v.classes[key]; taken {
			return nil, fmt.Errorf("%q and %q are the same label: a reply could not tell them apart", v.names[other], name)
		}
		v.classes[key] = class
	}
	return v, nil
}

func (v label) key(text string) string {
	if v.matchCase {
		return strings.TrimSpace(text)
	}
	return LabelKey(text)
}

// targetClass is -1 for no label. Only replies are held to a label's spelling, so it takes any.
func (v label) targetClass(target string) int {
	if class, ok := v.classes[v.key(target)]; ok {
		return class
	}
	key := LabelKey(target)
	return slices.IndexFunc(v.names, func(name string) bool { return LabelKey(name) == key })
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
	var wanted []int
	for _, target := range c.targets() {
		class := v.targetClass(target)
		if class < 0 {
			return Result{}, fmt.Errorf("the target %s is not one of the labels %s", quote(target), strings.Join(v.names, ", "))
		}
		wanted = append(wanted, class)
	}
	if absurd(output) {
		return tooLong(), nil
	}
	got, isLabel := v.classes[v.key(output)]
	if !isLabel {
		form := "The reply must be a label and nothing else"
		if v.matchCase {
			form = "The reply must be a label, spelled exactly, and nothing else"
		}
		return wrong(fmt.Sprintf("%s; the right one is %q.", form, v.names[wanted[0]])), nil
	}
	result := right()
	if !slices.Contains(wanted, got) {
		result = wrong(fmt.Sprintf("The reply is %q, but the right label is %q.", v.names[got], v.names[wanted[0]]))
	}
	result.WellFormed, result.Label = true, v.names[got]
	return result, nil
}

func (v label) Settled(partialOutput string) bool {
	reply := withoutCutCharacter(partialOutput)
	if _, isLabel := v.classes[v.key(reply)]; isLabel {
		return false
	}
	start := strings.TrimLeftFunc(reply, unicode.IsSpace)
	if !v.matchCase {
		start = foldCase(start)
	}
	for key := range v.classes {
		if strings.HasPrefix(key, start) {
			return false
		}
	}
	return true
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

func (v label) Answers(c Case) []string {
	var answers []string
	for _, target := range c.targets() {
		for _, answer := range v.spellings(target) {
			if !slices.Contains(answers, answer) {
				answers = append(answers, answer)
			}
		}
	}
	return answers
}

func (v label) spellings(target string) []string {
	if v.matchCase {
		if class := v.targetClass(target); class >= 0 {
			return []string{v.key(v.names[class])}
		}
		return nil
	}
	given := strings.TrimSuffix(strings.TrimSpace(target), ".")
	var spellings []string
	for _, spelling := range []string{given, capitalise(given), strings.ToLower(given)} {
		spellings = append(spellings, spelling, spelling+".")
	}
	return slices.DeleteFunc(spellings, func(spelling string) bool { return LabelKey(spelling) != LabelKey(target) })
}

func capitalise(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToTitle(first)) + strings.ToLower(text[size:])
}

// LabelStyles are the ways in which a prompt may teach a student to write a label. The first leaves it as it is.
var LabelStyles = []func(label string) string{func(label string) string { return label }, afterASpace, strings.ToLower, capitalise, strings.ToUpper}

// afterASpace leaves a label that has no case to begin with. Before a digit, a space is a token of its own.
func afterASpace(label string) string {
	if first, _ := utf8.DecodeRuneInString(label); unicode.ToUpper(first) == unicode.ToLower(first) {
		return label
	}
	return " " + label
}
