// Package rlloop trains a teacher model, by policy gradient, to write prompts on which a frozen
// student scores well. Each method is one file, and docs/methods.md says where it departs from its paper.
package rlloop

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"tipster/lm"
	"tipster/method"
)

// trainer is what every way of training the teacher has in common.
type trainer struct {
	*method.Env
	entropy heldEntropy
	refused int
	lapped  time.Duration
}

// update trains the teacher on tips, and reports the step.
func (t *trainer) update(ctx context.Context, tips []tip, o objective, event *zerolog.Event) (method.Summary, error) {
	o.klWeight, o.entropyWeight, o.clip = t.KLWeight, t.entropy.weight(t.RLSettings), t.ClipRatio
	batch := newTokenBatch(tips)
	var norm float64
	var err error
	for u := 0; u < t.Updates && err == nil; u++ {
		if err = batch.accumulate(ctx, t.Teacher, t.TipTemperature, o); err == nil {
			norm, err = t.Teacher.Step(ctx, lm.AdamW{LearningRate: t.LearningRate, WeightDecay: t.WeightDecay, ClipNorm: t.ClipNorm})
		}
	}
	refused := errors.Is(err, lm.ErrNotFinite)
	if refused {
		t.refused++
	} else if err != nil {
		return method.Summary{}, fmt.Errorf("updating the teacher: %w", err)
	}
	entropy, kl := batch.means()
	t.entropy.observe(entropy)
	t.lap(event, "update_seconds")
	event.Float64("entropy", entropy).Float64("entropy_weight", o.entropyWeight).Float64("kl", kl).
		Float64("gradient_norm", norm).Bool("refused", refused).Float64("tip_tokens", batch.sampled/float64(len(tips)))
	summary := describeTips(tips, event)
	summary.Learned = t.LearningRate > 0 && slices.ContainsFunc(o.advantages, func(advantage float64) bool { return advantage != 0 })
	return summary, nil
}

func describeTips(tips []tip, event *zerolog.Event) (mean method.Summary) {
	var cutOff float64
	best, n, list := math.Inf(-1), float64(len(tips)), zerolog.Arr()
	for _, tip := range tips {
		mean.Reward, mean.Score, best = mean.Reward+tip.reward/n, mean.Score+tip.score/n, max(best, tip.reward)
		if tip.cutOff {
			cutOff++
		}
		list.Dict(zerolog.Dict().Str("id", tip.prompt.ID()).Str("text", tip.prompt.Instruction).
			Bool("cut_off", tip.cutOff).Float64("score", tip.score).Float64("reward", tip.reward))
	}
	event.Float64("best_reward", best).Float64("cut_off", cutOff/n).Array("tips", list)
	return mean
}

// lap records the time since the last lap, under key unless that is empty.
func (t *trainer) lap(event *zerolog.Event, key string) {
	now := t.Evaluator.Budget.Elapsed()
	if key != "" {
		event.Float64(key, (now - t.lapped).Seconds())
	}
	t.lapped = now
}

// Finish implements method.Finisher.
func (t *trainer) Finish(context.Context) error {
	if t.refused > 0 {
		t.Note("%d of the updates were not finite and were skipped; a lower learning_rate may help.", t.refused)
	}
	return nil
}

// heldEntropy raises the entropy bonus as entropy falls below a share of the first step's. Under a
// fixed bonus a small teacher settles on one tip before it has found a good one. It goes by the
// previous step's entropy, so that a step needs only one pass through the teacher.
type heldEntropy struct {
	first, last float64
}

func (h *heldEntropy) observe(entropy float64) {
	if !(entropy > 0) || math.IsInf(entropy, 0) {
		return
	}
	if h.first == 0 {
		h.first = entropy
	}
	h.last = entropy
}

func (h *heldEntropy) weight(s method.RLSettings) float64 {
	target := s.EntropyTarget * h.first
	if target == 0 {
		return s.EntropyWeight
	}
	return max(s.EntropyWeight, s.EntropyGain*(1-h.last/target))
}
