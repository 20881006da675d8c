package task

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
)

// groups gathers the indices of examples with the same input, in stratified order.
func (s splitter) groups(examples []Example) [][]int32 {
	shuffled, strata := s.sortByDraw(examples), s.strata(examples)
	groups := make([][]int32, 0, len(shuffled))
	for start, end := 0, 1; end <= len(shuffled); end++ {
		if first := &examples[shuffled[start]]; end == len(shuffled) || examples[shuffled[end]].ID != first.ID || examples[shuffled[end]].Input != first.Input {
			groups = append(groups, shuffled[start:end])
			start = end
		}
	}
	return interleave(groups, func(group []int32) int32 { return strata[group[0]] })
}

// order shuffles a split in place so that every prefix of it is a stratified sample.
func (s splitter) order(examples []Example) {
	shuffled := s.sortByDraw(examples)
	// Equal inputs must be parted again, or a short prefix could hold little else.
	rand.New(rand.NewPCG(s.seed, 1)).Shuffle(len(shuffled), func(i, j int) {
		shuffled[i], shuffled[j] = shuffled[j], shuffled[i]
	})
	strata := s.strata(examples)
	permute(examples, interleave(shuffled, func(i int32) int32 { return strata[i] }))
}

// strata numbers each example's stratum. Done in shuffled order, it would miss the cache on every row.
func (s splitter) strata(examples []Example) []int32 {
	numbers, strata := map[string]int32{}, make([]int32, len(examples))
	for i := range examples {
		name := s.stratum(&examples[i])
		if _, seen := numbers[name]; !seen {
			numbers[name] = int32(len(numbers))
		}
		strata[i] = numbers[name]
	}
	return strata
}

// permute moves examples[from[i]] to place i, a cycle at a time. It uses up from.
func permute(examples []Example, from []int32) {
	const done = -1
	for start := range from {
		if from[start] == done {
			continue
		}
		first, place := examples[start], start
		for int(from[place]) != start {
			next := int(from[place])
			examples[place], from[place] = examples[next], done
			place = next
		}
		examples[place], from[place] = first, done
	}
}

// sortByDraw sorts indices by a seeded hash of the input, which puts equal inputs side by side.
func (s splitter) sortByDraw(examples []Example) []int32 {
	type ticket struct {
		draw  uint64
		index int32
	}
	salt := rand.NewPCG(s.seed, 0).Uint64()
	tickets := make([]ticket, len(examples))
	for i := range examples {
		tickets[i] = ticket{rand.NewPCG(salt, examples[i].ID).Uint64(), int32(i)}
	}
	slices.SortFunc(tickets, func(a, b ticket) int {
		if a.draw != b.draw {
			return cmp.Compare(a.draw, b.draw)
		}
		x, y := &examples[a.index], &examples[b.index]
		return cmp.Or(strings.Compare(x.Input, y.Input), strings.Compare(x.Target, y.Target), x.Row-y.Row)
	})
	indices := make([]int32, len(tickets))
	for i, t := range tickets {
		indices[i] = t.index
	}
	return indices
}

// interleave reorders items so that each place goes to the stratum that is furthest behind its share.
// Items of one stratum keep their order.
func interleave[T any](items []T, stratum func(T) int32) []T {
	places := map[int32]int{}
	var members [][]int32
	for i, item := range items {
		name := stratum(item)
		if _, seen := places[name]; !seen {
			places[name] = len(members)
			members = append(members, nil)
		}
		members[places[name]] = append(members[places[name]], int32(i))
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
