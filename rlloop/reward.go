package rlloop

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"tipster/eval"
	"tipster/task"
	"tipster/verifier"
)

// reward tries each tip on its rows, in one call, and sets its score and reward. A well-formed
// reply earns formatReward on top of its score. It returns what each row paid each tip.
func (t *trainer) reward(ctx context.Context, tips []tip, rows func(tip int) []task.Example, formatReward float64) ([][]float64, error) {
	trials := make([]eval.Trial, len(tips))
	for g, tip := range tips {
		trials[g].Policy = tip.prompt
		if tip.prompt.Instruction != "" || !t.Steer { // a steered teacher has no excuse, and gets nothing right
			trials[g].Examples = rows(g)
		}
	}
	sheets, err := t.Measure(ctx, trials)
	if err != nil {
		return nil, err
	}
	paid := make([][]float64, len(tips))
	for g, sheet := range sheets {
		if sheet.Rows() == 0 {
			sheet.Outcomes = slices.Repeat([][]eval.Outcome{{{}}}, len(rows(g)))
		}
		paid[g] = t.Rewards(sheet)
		floats.AddScaled(paid[g], formatReward, sheet.Means(wellFormed))
		tips[g].score, tips[g].reward = stat.Mean(sheet.Scores(), nil), stat.Mean(paid[g], nil)+tips[g].bonus
		if !tips[g].whole() {
			tips[g].reward -= t.CutOffPenalty * (t.Pay(1) - t.Pay(0))
		}
	}
	return paid, nil
}

func wellFormed(r verifier.Result) float64 {
	if r.WellFormed {
		return 1
	}
	return 0
}
