package auto

import (
	"slices"
	"strings"
	"unicode"

	"tipster/task"
)

// A small student copies too much of its input, and more so when it is shown a copy. So free text
// may be shown by bold replies: those far from their input.

// boldness says how a bold row is found: of so many rivals, its reply is the furthest from its input.
// By pairs of words a one-word answer is never far, which suits a task where it may have to be copied.
func (s *search) boldness() (rivals int, distance func(input, reply string) float64) {
	if s.faint() {
		return 32, newWords
	}
	return 8, newPairs
}

// boldest gives a row with the boldest of its references as the target, and how bold that is.
func (s *search) boldest(row int) (task.Example, float64) {
	example := s.rows.examples[row]
	if len(s.Task.Labels) > 0 {
		return example, 0
	}
	_, distance := s.boldness()
	furthest := distance(example.Input, example.Target)
	for _, reference := range example.References {
		if far := distance(example.Input, reference); far > furthest {
			example.Target, furthest = reference, far
		}
	}
	return example, furthest
}

// newWords is about the share of a reply's words that are not in the input. A reply that only puts
// them in another order still teaches the student to copy.
func newWords(input, reply string) float64 {
	wordsOf := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) })
	}
	given, words := map[string]bool{}, wordsOf(reply)
	for _, word := range wordsOf(input) {
		given[word] = true
	}
	return float64(len(slices.DeleteFunc(words, func(word string) bool { return given[word] }))) / float64(len(words)+2)
}

// newPairs is the same for pairs of words.
func newPairs(input, reply string) float64 {
	input = strings.Join(strings.Fields(strings.ToLower(input)), " ")
	words, fresh := strings.Fields(strings.ToLower(reply)), 0.0
	for i := 1; i < len(words); i++ {
		if !strings.Contains(input, words[i-1]+" "+words[i]) {
			fresh++
		}
	}
	return fresh / float64(len(words)+1)
}
