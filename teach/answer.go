package teach

import (
	"context"

	"tipster/eval"
	"tipster/lm"
	"tipster/task"
)

// Answer has the student reply to each row's Input as it did in the run's test: under the learned
// prompt, with the same layout and sampling. A label is spelled as the task spells it.
// Group is read only if ReadsGroup says so.
func (l *Learned) Answer(ctx context.Context, student eval.Student, rows ...task.Row) ([]lm.Reply, error) {
	t, err := task.DescribeUnjudged(l.Reusable().Spec)
	if err != nil {
		return nil, err
	}
	examples, err := task.Examples("inputs", rows)
	if err != nil || len(examples) == 0 {
		return nil, err
	}
	prompts, err := l.Policy.Prompts(ctx, examples)
	if err != nil {
		return nil, err
	}
	e := &eval.Evaluator{Task: t, Student: student, Seed: l.Settings.Seed}
	return e.Reply(ctx, prompts, examples)
}
