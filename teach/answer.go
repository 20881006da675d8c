package teach

import (
	"context"
	"errors"

	"tipster/eval"
	"tipster/lm"
	"tipster/task"
)

// Answer has the student reply to each row's Input as it did in the run's test: under the learned
// prompt, with the same layout and sampling. Group is read only if ReadsGroup says so.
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
	requests := make([]lm.Request, len(examples))
	for i, example := range examples {
		if requests[i] = e.Request(prompts[i], example, 0); len(t.Labels) > 0 {
			requests[i].Settled = nil // or a reply that is no label would be cut to its first token
		}
	}
	replies, err := e.Reply(ctx, requests)
	if fault, refused := errors.AsType[*lm.RequestError](err); refused {
		return nil, eval.RowError(examples[fault.Index], fault.Err)
	}
	return replies, err
}
