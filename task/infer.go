package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// sentenceWords is the mean length from which targets are prose, and too free to match exactly.
const sentenceWords = 5

// manyNumbers is more than there are classes, unless those are numbered from 0 or 1.
const manyNumbers = 50

// targetShape counts the forms that targets take.
type targetShape struct {
	rows, words                    int
	lists, objects, worked, number int
	distinct                       map[string]bool // up to just past maxLabels
	largest                        int             // of the numbers, if all could be a class's; otherwise maxLabels
	file                           string
}

// measureTargets takes a sample of a large file, which does not depend on the order of its rows.
func measureTargets(given splits, rows int) targetShape {
	const sample = 50_000
	shape := targetShape{distinct: map[string]bool{}}
	for e := range given.all() {
		shape.file = cmp.Or(shape.file, e.File)
		if e.ID%uint64(rows/sample+1) != 0 {
			continue
		}
		shape.rows++
		target := e.Target
		if len(e.References) > 0 {
			shape.lists++
			target = e.References[0]
		}
		if len(shape.distinct) <= maxLabels {
			shape.distinct[target] = true
		}
		shape.add(target)
	}
	return shape
}

func (s *targetShape) add(target string) {
	s.words += countWords(target)
	if _, _, ok := cutFinalAnswer(target); ok {
		s.worked++
	} else if isJSONValue(target) {
		s.objects++
	} else if plainNumber.MatchString(target) {
		s.number++
		class, ok := wholeNumber(target)
		if !ok || class < -1 {
			class = maxLabels
		}
		s.largest = max(s.largest, class)
	}
}

// countWords takes two letters of a script without spaces, such as Chinese, as a word.
func countWords(text string) int {
	const firstCJK = 0x2E80
	words, letters := 0, 0
	for word := range strings.FieldsSeq(text) {
		words++
		for _, r := range word {
			if r >= firstCJK {
				letters++
			}
		}
	}
	return max(words, letters/2)
}

func (l *loader) inferred(name, reason string) {
	l.spec.Verifier = name
	l.notef("verifier: %s, as %s", name, reason)
}

// inferVerifier chooses only where the targets leave no doubt.
func (l *loader) inferVerifier() error {
	if l.spec.Verifier != "" {
		return nil
	}
	if len(l.spec.Labels) > 0 {
		l.spec.Verifier = "label"
		return nil
	}
	set, notLabels := inferLabels(l.given)
	rows, lists := 0, false
	for e := range l.given.all() {
		rows, lists = rows+1, lists || e.References != nil
	}
	// In a few held-out rows, anything at all could be a label.
	repeats := len(l.given[train]) > 0 || 2*len(set.names) <= rows
	if notLabels == nil && repeats && (!lists || l.spec.Target != "") {
		l.inferred("label", "the targets repeat")
		return nil
	}
	return l.inferFromShape(measureTargets(l.given, rows), notLabels)
}

func (l *loader) inferFromShape(s targetShape, notLabels error) error {
	varied := looksLikeText(len(s.distinct), s.rows) || s.rows < minInputs && len(s.distinct) == s.rows
	switch {
	case s.worked > 0 && 2*(s.worked+s.number) > s.rows:
		l.inferred("number", "the targets are worked solutions that end in a number")
	case 2*s.objects > s.rows:
		l.inferred("json", "the targets are JSON")
	case s.number == s.rows && len(s.distinct) > manyNumbers && s.largest >= maxLabels:
		l.inferred("number", "the targets are numbers of many sizes")
	case s.number == s.rows && varied && (s.largest >= maxLabels || s.rows >= minInputs && s.largest > 2*len(s.distinct)):
		l.inferred("number", "the targets are numbers that seldom repeat")
	case s.number == s.rows && varied && notLabels != nil && (s.rows >= minInputs || s.rows == 1):
		return fmt.Errorf("%s: the targets are bare numbers, which may be answers or classes; give --verifier number, or name the classes with --labels", s.file)
	case s.words >= sentenceWords*s.rows && len(s.distinct) >= min(2, s.rows):
		l.inferred("rouge", "the targets are free text; --verifier also offers sari, exact and a judge")
	case s.number < s.rows && varied && slices.Contains([]string{"answer", "answers"}, l.targetName) && (s.rows >= minInputs || s.lists > 0):
		l.inferred("exact", "the targets are short answers that seldom repeat")
	case s.lists > 0:
		return fmt.Errorf("%s: the targets are lists; give --verifier exact if any one item is right, or --verifier json if the whole list is the answer", s.file)
	case looksLikeText(len(s.distinct), s.rows) && s.number < s.rows:
		return fmt.Errorf("%s: the targets are short and seldom repeat, so they may be free text or labels; give --verifier exact or rouge, or list up to %d labels with --labels, or check --target", s.file, maxLabels)
	case notLabels != nil:
		return notLabels
	default:
		l.inferred("label", "the targets are few and short")
	}
	return nil
}
