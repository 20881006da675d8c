package auto

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"tipster/method"
	"tipster/task"
)

// mostRows of the pool are used. No budget measures a prompt on more.
const mostRows = 4000

// rows is the pool, with each input once. Everything else names a row by its place here. Any first
// part of it is a stratified sample, so prompts are measured on the front and shown the back.
type rows struct {
	examples []task.Example
	classes  []int     // the label of each; all 0 for a task that has none
	shares   []float64 // of each class
	weights  []float64 // of each class in a mean over rows
}

func newRows(env *method.Env) rows {
	r := rows{shares: make([]float64, max(1, len(env.Task.Labels)))}
	seen := map[uint64]bool{}
	for _, example := range env.Pool {
		if len(r.examples) == mostRows {
			break
		}
		if !seen[example.ID] {
			seen[example.ID], r.examples = true, append(r.examples, example)
			r.classes = append(r.classes, max(0, slices.Index(env.Task.Labels, example.Target)))
		}
	}
	for _, class := range r.classes {
		r.shares[class] += 1 / float64(len(r.classes))
	}
	r.weights = slices.Repeat([]float64{1}, len(r.shares))
	for class, share := range r.shares {
		if env.Task.Metric.Name != "accuracy" && share > 0 { // the other metrics of labels count each class alike
			r.weights[class] = 1 / share / float64(len(r.shares))
		}
	}
	return r
}

// weightsOf some rows have a mean of 1.
func (r rows) weightsOf(some []int) []float64 {
	weights := make([]float64, len(some))
	for x, row := range some {
		weights[x] = r.weights[r.classes[row]]
	}
	floats.Scale(float64(len(some))/floats.Sum(weights), weights)
	return weights
}

// front lists the first n.
func front(n int) []int {
	list := make([]int, n)
	for row := range list {
		list[row] = row
	}
	return list
}

// nameRow stands for a demonstration whose input is its own label. It draws replies towards that
// label, and changes little else.
func nameRow(class int) int { return -1 - class }

func (r rows) class(row int) int {
	if row < 0 {
		return -1 - row
	}
	return r.classes[row]
}
