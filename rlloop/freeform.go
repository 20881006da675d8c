// Package rlloop trains a teacher model, by policy gradient, to write prompts on which a frozen
// student scores well.
//
// FreeForm is Free-Form Prompt RL (Learning to Teach, section 3.3). It departs from the paper in that:
//   - label tasks pay the logarithm of the right label's probability, not a sampled 0 or 1;
//   - the entropy bonus grows when entropy falls below a target;
//   - KL and entropy are exact, not sampled;
//   - tips that are cut off or empty are penalised, and never deployed.
package rlloop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tipster/eval"
	"tipster/lm"
)

// FreeForm trains Teacher to write one instruction for the whole task.
type FreeForm struct {
	Settings
	Teacher   lm.Learner
	Evaluator *eval.Evaluator
	Batches   *Batches

	steps   int
	entropy heldEntropy
	ledger  ledger
}

// Report is what one step did.
type Report struct {
	Tips          []Tip
	TipTokens     float64 // their mean length
	Entropy, KL   float64 // means over the tips' tokens
	EntropyWeight float64
	GradientNorm  float64
	Refused       bool // the update was not finite, and the adapter is unchanged

	Writing, Scoring, Updating time.Duration
}

// Step is the paper's Algorithm 1.
func (f *FreeForm) Step(ctx context.Context) (Report, error) {
	f.steps++
	lap := f.stopwatch()
	report := Report{EntropyWeight: f.entropy.weight(f.Settings)}

	batch := f.Batches.Next(f.BatchSize)
	tips, err := f.writeTips(ctx)
	if err != nil {
		return report, err
	}
	report.Tips, report.TipTokens, report.Writing = tips, countTokens(tips)/float64(len(tips)), lap()

	rewards, err := f.reward(ctx, tips, batch)
	if err != nil {
		return report, err
	}
	report.Scoring = lap()

	advantages, err := RLOO(rewards)
	if err != nil {
		return report, err
	}
	terms, err := f.Teacher.Accumulate(ctx, loss(tips, advantages, f.KLWeight, report.EntropyWeight), f.TipTemperature)
	if err == nil {
		report.GradientNorm, err = f.Teacher.Step(ctx, lm.AdamW{LearningRate: f.LearningRate, WeightDecay: f.WeightDecay, ClipNorm: f.ClipNorm})
	}
	report.Refused = errors.Is(err, lm.ErrNotFinite)
	if err != nil && !report.Refused {
		return report, fmt.Errorf("updating the teacher: %w", err)
	}
	report.Entropy, report.KL = tokenMeans(terms)
	f.entropy.observe(report.Entropy)
	report.Updating = lap()
	return report, nil
}

// Candidates gives the whole tips of every step so far, in the order written.
func (f *FreeForm) Candidates() []eval.Candidate { return f.ledger.candidates() }

// Draft adds a group of tips to the candidates without scoring them or training.
func (f *FreeForm) Draft(ctx context.Context) error {
	tips, err := f.writeTips(ctx)
	f.ledger.add(f.steps, tips, 0, 0)
	return err
}

func (f *FreeForm) stopwatch() (lap func() time.Duration) {
	last := f.Evaluator.Budget.Elapsed()
	return func() time.Duration {
		before := last
		last = f.Evaluator.Budget.Elapsed()
		return last - before
	}
}
