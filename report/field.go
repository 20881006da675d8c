package report

import (
	"cmp"
	"context"
	"slices"

	"tipster/eval"
	"tipster/pareto"
	"tipster/teach"
)

// mostInField is small because the frontier compares every pair.
const mostInField = 120

// contender is a candidate with its scores on the training rows that it met.
type contender struct {
	*candidate
	cells pareto.Vector
}

func (c contender) mean() (mean float64) {
	for _, cell := range c.cells {
		mean += cell.Value
	}
	return mean / float64(len(c.cells))
}

// readField gives the leading candidates, the chosen one and its ancestors, in the order of their evidence.
func (r *record) readField(ctx context.Context) ([]contender, error) {
	wanted := map[string]bool{}
	line, _ := r.ancestry()
	for _, c := range slices.Concat(r.candidates[:min(len(r.candidates), mostInField)], line) {
		wanted[c.ID] = true
	}
	calls, places := map[string][]trainingCall{}, map[uint64]int{}
	err := r.eachRollout(ctx, teach.Training, func(prompt string) bool { return wanted[prompt] }, func(call eval.Rollout) {
		if _, seen := places[call.Example]; !seen {
			places[call.Example] = len(places)
		}
		calls[call.Prompt] = append(calls[call.Prompt], trainingCall{places[call.Example], call.Sample, call.Exact, call.Score})
	})
	var field []contender
	for _, c := range r.candidates {
		if wanted[c.ID] {
			field = append(field, contender{c, vectorOf(calls[c.ID])})
		}
	}
	return field, err
}

type trainingCall struct {
	row    int
	sample uint64
	exact  bool
	score  float64
}

// vectorOf gives each row the mean of its samples. Where there are exact scores it takes only those: the
// replies beside them were asked for to show a mutator.
func vectorOf(calls []trainingCall) (vector pareto.Vector) {
	if slices.ContainsFunc(calls, func(c trainingCall) bool { return c.exact }) {
		calls = slices.DeleteFunc(calls, func(c trainingCall) bool { return !c.exact })
	}
	order := func(a, b trainingCall) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.sample, b.sample)) }
	slices.Reverse(calls) // so that the last of a call that was logged twice is kept
	slices.SortStableFunc(calls, order)
	calls = slices.CompactFunc(calls, func(a, b trainingCall) bool { return order(a, b) == 0 })
	sum, samples := 0.0, 0.0
	for i, call := range calls {
		if sum, samples = sum+call.score, samples+1; i+1 == len(calls) || calls[i+1].row != call.row {
			vector = append(vector, pareto.Cell{ID: call.row, Value: sum / samples})
			sum, samples = 0, 0
		}
	}
	return vector
}
