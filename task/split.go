package task

import (
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"
)

// The splits, from the least held out to the most.
const (
	train = iota
	validation
	test
	splitCount
)

const (
	minInputs     = 10   // different ones, in a file that splits are carved from
	maxCarvedRows = 1000 // in a carved validation or test split
)

var (
	splitNames  = [splitCount]string{"train", "validation", "test"}
	splitShares = [splitCount]int{50, 20, 30}
)

// ErrTooFewRows is in the error for a Spec.Data that is too small to split. LoadForScoring takes one.
var ErrTooFewRows = errors.New("too few rows")

type splits [splitCount][]Example

func (s splits) all() iter.Seq[*Example] {
	return func(yield func(*Example) bool) {
		for _, examples := range s {
			for i := range examples {
				if !yield(&examples[i]) {
					return
				}
			}
		}
	}
}

func (s splits) firstFile() string {
	for e := range s.all() {
		return e.File
	}
	return ""
}

// collect frees what a large file's last step left behind, before the next takes more. Left to
// itself, the collector would wait until the heap had doubled.
func (s splits) collect() {
	const large = 250_000
	if len(s[train])+len(s[validation])+len(s[test]) >= large {
		runtime.GC()
	}
}

// split fills the task's splits from the examples of each file, whose slices it takes over.
func (t *Task) split(given splits, s splitter) error {
	if err := t.dropOverlap(&given, func(e *Example) string { return e.Input }, "are also in a held-out file"); err != nil {
		return err
	}
	given.collect()
	if err := s.carve(&given); err != nil {
		return err
	}
	given.collect()
	// Coming after the carving, this leaves the splits alone unless a problem does straddle them.
	if err := t.dropOverlap(&given, (*Example).Key, "are held out in another form (spaces, Unicode, or the order of Countdown's numbers)"); err != nil {
		return err
	}
	given.collect()
	for split, examples := range given {
		s.order(examples)
		if limit := s.limits[split]; limit > 0 && limit < len(examples) {
			given[split] = slices.Clone(examples[:limit])
		}
	}
	t.Train, t.Validation, t.Test = given[train], given[validation], given[test]
	t.notef("splits: %d train, %d validation, %d test", len(t.Train), len(t.Validation), len(t.Test))
	return nil
}

// dropOverlap keeps a key that is in several splits only in the most held-out one.
func (t *Task) dropOverlap(given *splits, key func(*Example) string, reason string) error {
	heldOut := map[string]bool{}
	for split := test; split >= train; split-- {
		examples := given[split]
		if len(examples) == 0 {
			continue
		}
		file := examples[0].File
		if len(heldOut) > 0 {
			given[split] = keepIf(examples, func(i int) bool { return !heldOut[key(&examples[i])] })
		}
		switch kept := len(given[split]); {
		case kept == 0:
			return fmt.Errorf("%s: all the inputs %s, so none is left for %s; give different files, or --data alone to have it split", file, reason, splitNames[split])
		case kept < len(examples):
			t.notef("%s: %d of %d rows left out of %s, as their inputs %s", file, len(examples)-kept, len(examples), splitNames[split], reason)
		}
		for i := 0; split > train && i < len(given[split]); i++ {
			heldOut[key(&given[split][i])] = true
		}
	}
	return nil
}

// keepIf filters in place.
func keepIf(examples []Example, keep func(i int) bool) []Example {
	kept := examples[:0]
	for i := range examples {
		if keep(i) {
			kept = append(kept, examples[i])
		}
	}
	return slices.Clip(kept)
}

// Key is equal for examples that pose the same problem.
func (e *Example) Key() string {
	if len(e.Numbers) > 0 {
		return problemOf(e).Key()
	}
	return InputKey(e.Input)
}

// InputKey is equal for inputs that differ only in Unicode normal form or in their spaces.
func InputKey(input string) string {
	for i := range len(input) {
		if c := input[i]; c < ' ' || c > '~' || c == ' ' && (i == 0 || i == len(input)-1 || input[i-1] == ' ') {
			return tidyLabel(strings.ReplaceAll(input, "\u200b", ""))
		}
	}
	return input
}

// splitter's results depend on the seed and the examples, and not on the order of the rows. It works
// on indices, so that there is only ever one copy of a large file's examples.
type splitter struct {
	seed    uint64
	stratum func(*Example) string
	limits  [splitCount]int // of rows; 0 is none
}

// carve takes the splits that have no file out of the training examples.
func (s splitter) carve(given *splits) error {
	examples := given[train]
	if len(examples) == 0 || len(given[validation]) > 0 && len(given[test]) > 0 {
		return nil
	}
	groups := s.groups(examples)
	if len(groups) < minInputs {
		return fmt.Errorf("%s: %w: it takes %d different inputs to make train, validation and test splits, and there are %d; a few hundred work best", examples[0].File, ErrTooFewRows, minInputs, len(groups))
	}
	wanted, taken := groupsWanted(*given, len(groups)), make([]bool, len(examples))
	for _, group := range groups {
		into := test
		for into > train && (wanted[into] == 0 || len(given[into]) > 0 && len(given[into])+len(group) > maxCarvedRows) {
			into--
		}
		if into == train {
			continue
		}
		for _, i := range group {
			given[into], taken[i] = append(given[into], examples[i]), true
		}
		wanted[into]--
	}
	given[train] = keepIf(examples, func(i int) bool { return !taken[i] })
	return nil
}

// groupsWanted divides groups among train and the splits that are missing.
func groupsWanted(given splits, groups int) (wanted [splitCount]int) {
	shares, total := splitShares, 0
	for split := range shares {
		if split > train && len(given[split]) > 0 {
			shares[split] = 0
		}
		total += shares[split]
	}
	for split, share := range shares {
		wanted[split] = (groups*share + total/2) / total
	}
	return wanted
}
