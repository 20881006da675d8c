package eval

import (
	"gonum.org/v1/gonum/stat"

	"tipster/lm"
	"tipster/task"
	"tipster/verifier"
)

// Outcome is one reply and the verdict on it.
type Outcome struct {
	verifier.Result
	Output string
	Finish lm.Finish
	IDs    []int32   // the reply as it was sampled, from an Evaluator that KeepsIDs
	Odds   []float32 // of each of the task's labels, from Evaluator.Odds
}

// Sheet is how one policy did on some examples.
type Sheet struct {
	Examples []task.Example
	Outcomes [][]Outcome // by example, then by sample; each example has at least one
	Prompts  []string    // the ID of each example's prompt, if an Evaluator made the sheet
}

// Rows is the number of examples.
func (s Sheet) Rows() int { return len(s.Examples) }

// Join gives s followed by more. It may reuse the memory of s.
func (s Sheet) Join(more Sheet) Sheet {
	return Sheet{append(s.Examples, more.Examples...), append(s.Outcomes, more.Outcomes...), append(s.Prompts, more.Prompts...)}
}

// Scores gives the verifier's mean score of each example.
func (s Sheet) Scores() []float64 {
	return s.Means(func(r verifier.Result) float64 { return r.Score })
}

// Means averages a value over each example's samples.
func (s Sheet) Means(value func(verifier.Result) float64) []float64 {
	means := make([]float64, len(s.Outcomes))
	for x, samples := range s.Outcomes {
		for _, outcome := range samples {
			means[x] += value(outcome.Result)
		}
		means[x] /= float64(len(samples))
	}
	return means
}

// Value is the metric over the whole sheet.
func (s Sheet) Value(metric verifier.Metric) float64 {
	if metric.Each != nil {
		return stat.Mean(s.Means(metric.Each), nil)
	}
	sums := make([]float64, metric.Width)
	for x, samples := range s.Outcomes {
		for _, outcome := range samples {
			metric.Tally(sums, s.Examples[x].Case, outcome.Result)
		}
	}
	return metric.Combine(sums)
}
