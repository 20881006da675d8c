package tune

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/lm"
	"tipster/method"
	"tipster/rlloop"
)

// RLOO trains by policy gradient on the verifier's score. It minimises, over a step's sampled replies,
//
//	-mean over replies((score - mean score of the row's other replies) x log p(reply))
//	+ kl_weight x mean over replies(sum of its tokens' KL from the starting student)
//
// A row whose replies all have one score is left out.
var RLOO = method.Method{
	Tunes: true, Anchored: true,
	Defaults: defaults + `
		learning_rate = 1e-4
		samples = 8`,
	Paper: []string{method.LearningToTeach},
	Cost: func(s method.Settings) method.Cost {
		return method.Cost{Calls: s.BatchSize * s.Samples, Rows: s.BatchSize}
	},
	Check: checkSamples,
	Start: func(_ context.Context, env *method.Env) (method.Search, error) {
		return &reinforcer{trainer: trainer{Env: env}}, nil
	},
}

// checkpointSteps lie between RLOO's checkpoints.
const checkpointSteps = 8

type reinforcer struct {
	trainer
	alike tally // the rows since the last update
}

// Step samples each row of a batch with the adapter as it stands, and updates it once.
func (r *reinforcer) Step(ctx context.Context, event *zerolog.Event) (summary method.Summary, err error) {
	if r.alike.rows >= barrenRows && !r.Trainee.FixedSteps {
		r.Note("Training ended early: %s.", r.alike.whyAlike())
		return summary, method.ErrDone
	}
	summary.Done = r.Trainee.Done()
	e := sampler(r.Env, r.Evaluator.Tuned(r.Trainee.Current), true)
	sheets, err := e.Sample(ctx, []eval.Trial{{Policy: e.Base(), Examples: r.Batches.Next(r.BatchSize)}}, r.Env.Step*r.Samples, r.Samples)
	if err != nil {
		return summary, err
	}
	for _, score := range sheets[0].Scores() {
		summary.Score += score / float64(sheets[0].Rows())
	}
	summary.Reward = summary.Score
	b, err := r.weighGroups(sheets[0])
	if event.Int("groups", len(b)); len(b) == 0 || err != nil {
		return summary, err
	}
	totals, err := b.totals(ctx, r.Trainee.Accumulate, e.Task.Sampling.Temperature)
	if err != nil {
		return summary, err
	}
	r.describe(totals, float64(b.replyTokens()), event)
	if err := r.update(ctx, b, summary.Done, event); err != nil {
		return summary, err
	}
	if r.alike, summary.Learned = (tally{}), true; r.Env.Step%checkpointSteps == 0 {
		err = r.checkpoint(ctx)
	}
	return summary, err
}

// weighGroups gives the rows whose replies differ in score, with the loss's weights.
func (r *reinforcer) weighGroups(sheet eval.Sheet) (b batch, err error) {
	n := float64(sheet.Rows() * r.Samples)
	for x, outcomes := range sheet.Outcomes {
		scores := make([]float64, len(outcomes))
		for k, outcome := range outcomes {
			scores[k] = outcome.Score
		}
		if slices.Min(scores) == slices.Max(scores) {
			r.alike.add(outcomes)
			continue
		}
		advantages, err := rlloop.LeaveOneOut(scores)
		if err != nil {
			return nil, err
		}
		group, err := asSampled(r.Env, sheet.Examples[x], outcomes...)
		if err != nil {
			return nil, err
		}
		for k, advantage := range advantages {
			weigh(&group.replies[k], lm.Terms{Logprob: -advantage / n, KL: r.KLWeight / n})
		}
		b = append(b, group)
	}
	return b, nil
}

// describe gives means over the tokens trained on. With no kl_weight, the KL is not computed.
func (r *reinforcer) describe(totals []lm.Terms, tokens float64, event *zerolog.Event) {
	var entropy, kl float64
	for _, total := range totals {
		entropy, kl = entropy+total.Entropy/tokens, kl+total.KL/tokens
	}
	if event.Float64("entropy", entropy); r.KLWeight > 0 {
		event.Float64("kl", kl)
	}
}

// Finish keeps the last adapter.
func (r *reinforcer) Finish(ctx context.Context) error {
	if r.last == nil && r.alike.rows > 0 {
		r.Note("The student is unchanged: %s.", r.alike.whyAlike())
	}
	return r.checkpoint(ctx)
}
