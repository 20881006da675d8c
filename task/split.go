package task

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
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

// split fills the task's splits from the examples of each file.
func (t *Task) split(given splits, s splitter) error {
	if err := t.dropOverlap(&given); err != nil {
		return err
	}
	carved, err := s.carve(given)
	if err != nil {
		return err
	}
	t.Train, t.Validation, t.Test = s.order(carved[train]), s.order(carved[validation]), s.order(carved[test])
	t.notef("splits: %d train, %d validation, %d test", len(t.Train), len(t.Validation), len(t.Test))
	return nil
}

// dropOverlap keeps an input that is in several files only in the most held-out one.
func (t *Task) dropOverlap(given *splits) error {
	heldOut := map[string]bool{}
	for split := test; split >= train; split-- {
		if len(given[split]) == 0 {
			continue
		}
		file, before := given[split][0].File, len(given[split])
		given[split] = slices.DeleteFunc(given[split], func(e Example) bool { return heldOut[e.Input] })
		switch kept := len(given[split]); {
		case kept == 0:
			return fmt.Errorf("%s: every input is also in a held-out file, so none is left for %s; give different files, or --data alone to have it split", file, splitNames[split])
		case kept < before:
			t.notef("%s: %d of %d rows left out of %s, as their inputs are also in a held-out file", file, before-kept, before, splitNames[split])
		}
		if split > train {
			for _, e := range given[split] {
				heldOut[e.Input] = true
			}
		}
	}
	return nil
}

// splitter's results depend on the seed and the examples, and not on the order of the rows.
type splitter struct {
	seed    uint64
	stratum func(Example) string
}

// carve takes the splits that have no file out of the training examples.
func (s splitter) carve(given splits) (splits, error) {
	if len(given[train]) == 0 || len(given[validation]) > 0 && len(given[test]) > 0 {
		return given, nil
	}
	groups := s.groups(given[train])
	if len(groups) < minInputs {
		return given, fmt.Errorf("%s: too few rows: it takes %d different inputs to make train, validation and test splits, and there are %d; a few hundred work best", given[train][0].File, minInputs, len(groups))
	}
	wanted := groupsWanted(given, len(groups))
	given[train] = make([]Example, 0, len(given[train]))
	for _, group := range groups {
		into := test
		for into > train && (wanted[into] == 0 || len(given[into]) > 0 && len(given[into])+len(group) > maxCarvedRows) {
			into--
		}
		given[into] = append(given[into], group...)
		wanted[into]--
	}
	return given, nil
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

// groups gathers examples with the same input, in stratified order.
func (s splitter) groups(examples []Example) [][]Example {
	shuffled := s.sortByDraw(examples)
	var groups [][]Example
	for start, end := 0, 1; end <= len(shuffled); end++ {
		if end == len(shuffled) || shuffled[end].Input != shuffled[start].Input {
			groups = append(groups, shuffled[start:end])
			start = end
		}
	}
	return interleave(groups, func(group []Example) string { return s.stratum(group[0]) })
}

// order shuffles a split so that every prefix of it is a stratified sample.
func (s splitter) order(examples []Example) []Example {
	shuffled := s.sortByDraw(examples)
	// Equal inputs must be parted again, or a short prefix could hold little else.
	rand.New(rand.NewPCG(s.seed, 1)).Shuffle(len(shuffled), func(i, j int) {
		shuffled[i], shuffled[j] = shuffled[j], shuffled[i]
	})
	return interleave(shuffled, s.stratum)
}

// sortByDraw sorts examples by a seeded hash of the input, which puts equal inputs side by side.
func (s splitter) sortByDraw(examples []Example) []Example {
	type ticket struct {
		draw    uint64
		example *Example
	}
	salt := rand.NewPCG(s.seed, 0).Uint64()
	tickets := make([]ticket, len(examples))
	for i := range examples {
		tickets[i] = ticket{rand.NewPCG(salt, examples[i].ID).Uint64(), &examples[i]}
	}
	slices.SortFunc(tickets, func(a, b ticket) int {
		if a.draw != b.draw {
			return cmp.Compare(a.draw, b.draw)
		}
		return cmp.Or(strings.Compare(a.example.Input, b.example.Input), strings.Compare(a.example.Target, b.example.Target), a.example.Row-b.example.Row)
	})
	shuffled := make([]Example, len(examples))
	for i, t := range tickets {
		shuffled[i] = *t.example
	}
	return shuffled
}

// interleave reorders items so that each place goes to the stratum that is furthest behind its share.
// Items of one stratum keep their order.
func interleave[T any](items []T, stratum func(T) string) []T {
	places := map[string]int{}
	var members [][]int
	for i, item := range items {
		name := stratum(item)
		if _, seen := places[name]; !seen {
			places[name] = len(members)
			members = append(members, nil)
		}
		members[places[name]] = append(members[places[name]], i)
	}
	ordered := make([]T, len(items))
	owed, taken := make([]int, len(members)), make([]int, len(members))
	for i := range ordered {
		next := 0
		for j := range members {
			if owed[j] += len(members[j]); owed[j] > owed[next] {
				next = j
			}
		}
		ordered[i] = items[members[next][taken[next]]]
		owed[next] -= len(items)
		taken[next]++
	}
	return ordered
}
