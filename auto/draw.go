package auto

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// evenly gives each class a chance between an equal one and its share of the rows.
func (s *search) evenly() []float64 {
	chances := slices.Clone(s.rows.shares)
	floats.AddConst(1/float64(len(chances)), chances)
	floats.Scale(0.5, chances)
	return chances
}

// wanting is the share of the rows on which each class is right and a member does not give it.
func (s *search) wanting(m *member) []float64 {
	shares := make([]float64, len(s.rows.shares))
	for _, row := range m.met(front(len(s.rows.examples))) {
		shares[s.rows.classes[row]] += (1 - m.marks[row].score) / float64(len(m.marks))
	}
	return shares
}

// draw picks more rows for a recipe to show, in random order, with classes as near to their chances as count allows.
func (s *search) draw(r recipe, count int, chances []float64) (shots []int) {
	owed, total := make([]float64, len(chances)), floats.Sum(chances)
	for class := range owed {
		owed[class] = s.Random.Float64()
	}
	for range count {
		floats.AddScaled(owed, 1/total, chances)
		class := floats.MaxIdx(owed)
		owed[class]--
		if free := s.free(class, s.ladder.height(), slices.Concat(r.shots, shots)); len(free) > 0 {
			shots = append(shots, s.pick(free, r.bold))
		}
	}
	return s.scatter(nil, shots)
}

// free lists the rows of a class that are neither taken nor among the first, which are measured. A class
// that has none beyond those may give up one from their later half.
func (s *search) free(class, measured int, taken []int) (rows []int) {
	hasSpare := false
	for row := len(s.rows.examples) - 1; row >= measured || !hasSpare && 2*row >= measured; row-- {
		if s.rows.classes[row] != class {
			continue
		}
		hasSpare = true
		if !slices.Contains(taken, row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// pick takes the shorter of two rows, which costs less and is seldom worse, or else the boldest of several.
func (s *search) pick(rows []int, bold bool) int {
	rivals, merit := 2, func(row int) float64 { return -float64(len(s.rows.examples[row].Input)) }
	if bold {
		rivals, _ = s.boldness()
		merit = func(row int) float64 { _, far := s.boldest(row); return far }
	}
	best, most := 0, math.Inf(-1)
	for range rivals {
		row := rows[s.Random.IntN(len(rows))]
		if merit := merit(row); merit > most {
			best, most = row, merit
		}
	}
	return best
}

// scatter puts each of more at a random place among shots.
func (s *search) scatter(shots, more []int) []int {
	shots = slices.Clone(shots)
	for _, row := range more {
		shots = slices.Insert(shots, s.Random.IntN(len(shots)+1), row)
	}
	return shots
}
