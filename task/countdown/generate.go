package countdown

import (
	"math/rand/v2"
	"slices"
	"strconv"
)

// The ranges of the benchmark's problems (Pan et al. 2025).
const (
	fewestNumbers, mostNumbers = 3, 4
	minNumber, maxNumber       = 1, 99
	minTarget, maxTarget       = 10, 100
)

// Problem is some numbers, and the target to reach with them.
type Problem struct {
	Numbers []int
	Target  int
}

// Key is equal for problems that differ only in the order of their numbers.
func (p Problem) Key() string {
	key := strconv.AppendInt(make([]byte, 0, 32), int64(p.Target), 10)
	sorted := slices.Clone(p.Numbers)
	slices.Sort(sorted)
	for _, number := range sorted {
		key = strconv.AppendInt(append(key, ' '), int64(number), 10)
	}
	return string(key)
}

// Generate makes count solvable problems with different keys. A smaller count gives a prefix.
//
// It draws a size and a target evenly, then numbers until whole steps reach the target. That gives
// the benchmark's mix of operators, and its lean towards small numbers.
func Generate(count int, seed uint64) []Problem {
	const stream = 2 // the splits use 0 and 1
	rng := rand.New(rand.NewPCG(seed, stream))
	between := func(low, high int) int { return low + rng.IntN(high-low+1) }
	problems, seen := make([]Problem, 0, count), make(map[string]bool, count)
	for len(problems) < count {
		p := Problem{make([]int, between(fewestNumbers, mostNumbers)), between(minTarget, maxTarget)}
		for solved := false; !solved; solved = solveBy(p.Numbers, whole(p.Target), false) != nil {
			for i := range p.Numbers {
				p.Numbers[i] = between(minNumber, maxNumber)
			}
		}
		if key := p.Key(); !seen[key] {
			seen[key] = true
			problems = append(problems, p)
		}
	}
	return problems
}
