package rlloop

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"tipster/task"
)

// floorShare of the reward's offset is a probability too small to matter to the reward.
const floorShare = 0.05

// reward scores the tips on one batch, enters them in the ledger, and returns their rewards.
func (f *FreeForm) reward(ctx context.Context, tips []Tip, batch []task.Example) ([]float64, error) {
	var prompts []task.Prompt
	for _, tip := range tips {
		if tip.Text != "" {
			prompts = append(prompts, tip.Prompt())
		}
	}
	scores, pay, err := f.score(ctx, prompts, batch)
	if err != nil {
		return nil, err
	}

	rewards, cells := make([]float64, len(tips)), make([][]float64, len(tips))
	for g := range tips {
		row := make([]float64, len(batch)) // an empty tip gets nothing right
		if tips[g].Text != "" {
			row, scores = scores[0], scores[1:]
		}
		for _, score := range row {
			cells[g] = append(cells[g], pay(score))
		}
		rewards[g] = stat.Mean(cells[g], nil)
		if !tips[g].Whole() {
			rewards[g] -= f.CutOffPenalty * (pay(1) - pay(0))
		}
		tips[g].Score, tips[g].Reward = stat.Mean(row, nil), rewards[g]
	}
	f.ledger.add(f.steps, tips, len(batch), batchShare(cells))
	return rewards, nil
}

// score measures prompts on a batch, and says what each measurement pays.
func (f *FreeForm) score(ctx context.Context, prompts []task.Prompt, batch []task.Example) (scores [][]float64, pay func(float64) float64, err error) {
	if f.ExactReward && f.Evaluator.Enumerable() {
		// The probability itself would pay a tip that always gives one label; its logarithm does not.
		scores, err = f.Evaluator.Likelihood(ctx, prompts, batch, f.RewardTemperature, floorShare*f.RewardOffset)
		return scores, func(p float64) float64 { return math.Log(p + f.RewardOffset) }, err
	}
	// Fresh noise each step, and none that the borderline pool was chosen on.
	scores, err = f.Evaluator.Sample(ctx, prompts, batch, f.BorderlineSamples+f.steps, 1)
	return scores, func(score float64) float64 { return score }, err
}
