package tune

import (
	"context"
	"errors"
	"slices"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/lm"
	"tipster/method"
	"tipster/task"
)

// IPO trains on pairs of the starting student's replies: a row's best and its worst, by the verifier.
var IPO = method.Method{
	Tunes: true, Collects: true,
	Defaults: defaults + `
		learning_rate = 1e-4
		samples = 8
		epochs = 2`,
	Paper: []string{method.LearningToTeach},
	Cost:  rowsOfBatch,
	Check: checkSamples,
	Start: startIPO,
}

// preference minimises the mean, over pairs, of (h - 1/(2 beta))^2, where
//
//	h = log p(winner)/p(loser) - log p0(winner)/p0(loser)
//
// and p0 is the starting student.
type preference struct {
	*method.Env
	pairs   map[uint64][]lm.Sequence // by row: the winner and the loser
	started map[uint64]float64       // log p0(winner)/p0(loser)
}

func (p preference) loss(ctx context.Context, b batch, event *zerolog.Event) (loss float64, err error) {
	odds, err := p.logOdds(ctx, b)
	if err != nil {
		return 0, err
	}
	n, margin := float64(len(b)), 0.0
	for i, pair := range b {
		h := odds[i] - p.started[pair.row.ID]
		miss := h - 1/(2*p.Beta)
		loss, margin = loss+miss*miss/n, margin+h/n
		weigh(&pair.replies[0], lm.Terms{Logprob: 2 * miss / n})
		weigh(&pair.replies[1], lm.Terms{Logprob: -2 * miss / n})
	}
	if event != nil {
		event.Float64("margin", margin)
		_, err = b.totals(ctx, p.Trainee.Accumulate, 1)
	}
	return loss, err
}

// logOdds gives log p(winner)/p(loser) of each pair, under the adapter as it stands.
func (p preference) logOdds(ctx context.Context, b batch) ([]float64, error) {
	totals, err := b.totals(ctx, p.Trainee.Measure, 1)
	odds := make([]float64, len(totals)/2)
	for i := range odds {
		odds[i] = totals[2*i].Logprob - totals[2*i+1].Logprob
	}
	return odds, err
}

func (p preference) replies(row task.Example) ([]lm.Sequence, error) {
	return slices.Clone(p.pairs[row.ID]), nil
}

func startIPO(ctx context.Context, env *method.Env) (method.Search, error) {
	p := preference{env, map[uint64][]lm.Sequence{}, map[uint64]float64{}}
	rows, tried, err := collect(ctx, env, sampler(env, env.Evaluator, true), env.Evaluator.Base(), func(row task.Example, outcomes []eval.Outcome) (bool, error) {
		winner, loser := slices.MaxFunc(outcomes, byScore), slices.MinFunc(outcomes, byScore)
		if winner.Score == loser.Score {
			return false, nil
		}
		pair, err := asSampled(env, row, winner, loser)
		if err != nil {
			return false, err
		}
		odds, err := p.logOdds(ctx, batch{pair}) // the adapter is still zero
		if err == nil {
			p.pairs[row.ID], p.started[row.ID] = pair.replies, odds[0]
		}
		return true, err
	})
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("there are no pairs to train on: " + tried.whyAlike())
	}
	env.Note("%d of the %d rows tried gave a pair; the replies to each of the others all had one score.", len(rows), tried.rows)
	train, held := holdOut(env, rows)
	return newCourse(ctx, env, p, train, held)
}
