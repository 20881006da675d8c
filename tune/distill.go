package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tipster/baseline"
	"tipster/eval"
	"tipster/lm"
	"tipster/method"
	"tipster/task"
)

// Distill is SFT on the student's own right replies under a given prompt, with the base prompt in its place.
var Distill = method.Method{
	Tunes: true, Collects: true,
	Defaults: defaults + `
		learning_rate = 3e-4
		samples = 4
		epochs = 3`,
	Paper: []string{method.LearningToTeach, `shots = 1024`}, // all that the prompt has
	Cost:  rowsOfBatch,
	Check: func(s method.Settings, t *task.Task) error {
		err := baseline.Fixed.Check(s, t)
		if errors.Is(err, baseline.ErrNoPrompt) {
			return errors.New("distill needs the prompt to learn from; give --prompt TEXT, or --prompt-file with a file or the folder of a `tipster teach`")
		}
		return err
	},
	Start: startDistill,
}

func startDistill(ctx context.Context, env *method.Env) (method.Search, error) {
	given, err := baseline.Fixed.Start(ctx, env)
	if err != nil {
		return nil, err
	}
	replies := map[uint64]string{}
	rows, tried, err := collect(ctx, env, sampler(env, env.Evaluator, false), given.Candidates()[0].Policy, func(row task.Example, outcomes []eval.Outcome) (bool, error) {
		right := slices.IndexFunc(outcomes, func(o eval.Outcome) bool { return o.Score >= env.RightScore && o.Finish != lm.Length })
		if right >= 0 {
			replies[row.ID] = outcomes[right].Output
			if env.Revision >= method.KnowsSpellings { // a prompt's own spelling of a label should not outlast it
				replies[row.ID], _ = env.Task.AsLabel(replies[row.ID])
			}
		}
		return right >= 0, nil
	})
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("there are no traces to train on: under this prompt, none of %d replies to %d rows was whole and scored %v; give a better prompt or student, or lower right_score",
			tried.replies, tried.rows, env.RightScore)
	}
	env.Note("Under the given prompt, %d of the %d rows tried had a right reply to train on.", len(rows), tried.rows)
	train, held := holdOut(env, rows)
	return imitate(ctx, env, func(row task.Example) (string, bool) { return replies[row.ID], true }, train, held)
}
