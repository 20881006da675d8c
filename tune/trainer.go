// Package tune trains the student itself, by LoRA: on written replies, on pairs of its own replies, or
// by policy gradient. Each objective is one file, and docs/tuning.md describes them.
package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/lm"
	"tipster/method"
	"tipster/task"
)

// defaults are those that the four methods share.
const defaults = `
	lora_rank = 16
	lora_alpha = 32
	lora_targets = ["q", "k", "v", "o", "gate", "up", "down"]
	kl_weight = 0
	balance_labels = false
`

// longestWarmup, in steps, also keeps the first step's rate above 0.
const longestWarmup = 100

// trainer is what every way of training the student has in common.
type trainer struct {
	*method.Env
	trained method.Trained
	last    batch // one reply of the last update
}

// item is a row, and the replies to it that the loss is over.
type item struct {
	row     task.Example
	replies []lm.Sequence
}

type batch []item

func (b batch) sequences() (all []lm.Sequence) {
	for _, item := range b {
		all = append(all, item.replies...)
	}
	return all
}

func (b batch) replyTokens() (count int) {
	for _, s := range b.sequences() {
		count += len(s.Reply)
	}
	return count
}

// weigh gives every token of a reply the same weights.
func weigh(s *lm.Sequence, weights lm.Terms) {
	s.Weights = slices.Repeat([]lm.Terms{weights}, len(s.Reply))
}

// pass is a Learner's Measure or Accumulate.
type pass func(context.Context, []lm.Sequence, float64) ([][]lm.Terms, error)

// totals gives the terms of each reply, summed over its tokens.
func (b batch) totals(ctx context.Context, through pass, temperature float64) ([]lm.Terms, error) {
	terms, err := through(ctx, b.sequences(), temperature)
	if fault, refused := errors.AsType[*lm.RequestError](err); refused {
		return nil, unfit(b[fault.Index/len(b[0].replies)].row, fault.Err)
	}
	totals := slices.Concat(terms...)
	if slices.ContainsFunc(totals, func(t lm.Terms) bool { return math.IsNaN(t.Logprob) || math.IsInf(t.Logprob, 0) }) {
		return nil, lm.ErrNotFinite
	}
	return totals, err
}

func unfit(row task.Example, cause error) error {
	return eval.RowError(row, fmt.Errorf("the student cannot be trained on this input and its reply: %w; shorten or remove the row", cause))
}

// update applies the gradient of a batch, when the share done of the training is gone.
func (t *trainer) update(ctx context.Context, b batch, done float64, event *zerolog.Event) error {
	rate := t.LearningRate * t.schedule(done)
	norm, err := t.Trainee.Step(ctx, lm.AdamW{LearningRate: rate, WeightDecay: t.WeightDecay, ClipNorm: t.ClipNorm})
	if err != nil {
		return err
	}
	tokens := 0
	t.last = batch{{b[0].row, b[0].replies[:1]}}
	for _, item := range b {
		t.Trainee.Saw(item.row)
		for _, s := range item.replies {
			tokens += len(s.Prompt) + len(s.Reply)
		}
		t.trained.Sequences += len(item.replies)
	}
	t.trained.Tokens, t.trained.ReplyTokens = t.trained.Tokens+tokens, t.trained.ReplyTokens+b.replyTokens()
	event.Int("tokens", tokens).Float64("learning_rate", rate).Float64("grad_norm", norm)
	return nil
}

// checkpoint first makes sure that the last update left the adapter finite.
func (t *trainer) checkpoint(ctx context.Context) error {
	if t.last != nil {
		if _, err := t.last.totals(ctx, t.Trainee.Measure, 1); err != nil {
			return err
		}
	}
	return t.Trainee.Checkpoint(ctx)
}

// schedule is a share of the learning rate: it rises from 0, and falls to 0 where training ends.
func (t *trainer) schedule(done float64) float64 {
	share := 1.0
	if done < t.WarmupShare {
		share = min(1, max(done/t.WarmupShare, float64(t.Step)/longestWarmup))
	}
	if left := max(0, 1-done); left < t.DecayShare {
		share *= left / t.DecayShare
	}
	return share
}

// Trained implements method.Tuner.
func (t *trainer) Trained() method.Trained { return t.trained }

// Candidates is empty, as the prompt stays the base prompt.
func (*trainer) Candidates() []eval.Candidate { return nil }

func rowsOfBatch(s method.Settings) method.Cost { return method.Cost{Rows: s.BatchSize} }

// checkNoPrompt refuses a prompt that would be ignored.
func checkNoPrompt(s method.Settings) error {
	if s.Prompt+s.PromptFile+s.Manual != "" {
		return errors.New("of the ways to tune, only distill takes prompt, prompt_file or manual; give the prompt to train under as --base-prompt")
	}
	return nil
}
