package baseline

import (
	"context"

	"github.com/rs/zerolog"
	"gonum.org/v1/gonum/stat"

	"tipster/eval"
	"tipster/method"
	"tipster/policy"
	"tipster/task"
)

// RandomShot tries random sets of training rows as demonstrations, and puts the best forward. With
// redraw, as in the paper, every input gets a set of its own and there is nothing to try.
var RandomShot = method.Method{
	Defaults: `
		group_size = 4
		batch_size = 24`,
	Paper:  []string{method.LearningToTeach, asPublished, publishedPool, `redraw = true`},
	Varies: func(s method.Settings) bool { return s.Redraw },
	Check:  checkShots,
	Cost: func(s method.Settings) method.Cost {
		if s.Redraw {
			return method.Cost{}
		}
		return method.Cost{Calls: s.GroupSize * s.BatchSize * s.Samples}
	},
	Start: func(ctx context.Context, env *method.Env) (method.Search, error) {
		r, err := retrieval(ctx, env)
		if env.Redraw {
			return method.Ready{{Policy: &policy.Drawn{Retrieval: r, Seed: env.Evaluator.Seed}}}, err
		}
		return &randomShot{Env: env, Retrieval: r, rows: env.Batches.Next(min(env.BatchSize, (len(env.Pool)+1)/2))}, err
	},
}

type randomShot struct {
	*method.Env
	policy.Retrieval
	rows  []task.Example // every set is tried on these, and holds none of them
	tried []eval.Candidate
}

func (r *randomShot) Step(ctx context.Context, _ *zerolog.Event) (method.Summary, error) {
	sets := r.drawSets()
	sheets, err := r.Measure(ctx, eval.Grid(sets, r.rows))
	if err != nil {
		return method.Summary{}, err
	}
	for i, sheet := range sheets {
		r.tried = append(r.tried, eval.Candidate{
			Policy: sets[i], Step: r.Env.Step, Rows: sheet.Rows(),
			Score: stat.Mean(sheet.Scores(), nil), Evidence: stat.Mean(r.Rewards(sheet), nil),
		})
	}
	return r.Summarize(sheets), nil
}

func (r *randomShot) drawSets() []task.Prompt {
	allowed := r.Others(r.rows...)
	if len(allowed) == 0 {
		allowed = r.Others()
	}
	sets := make([]task.Prompt, r.GroupSize)
	for i := range sets {
		sets[i] = r.With(r.Draw(allowed, r.Random))
	}
	return sets
}

// Finish leaves validation some sets to choose from, if no step was taken.
func (r *randomShot) Finish(context.Context) error {
	if len(r.tried) == 0 {
		for _, set := range r.drawSets() {
			r.tried = append(r.tried, eval.Candidate{Policy: set})
		}
	}
	return nil
}

func (r *randomShot) Candidates() []eval.Candidate { return r.tried }
