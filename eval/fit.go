package eval

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"tipster/lm"
	"tipster/task"
)

// rowsToFit bounds the tokenizing that CheckFit asks for on a large file.
const rowsToFit = 512

// CheckFit names a row that the student would refuse under the base prompt, such as one past its
// context. It tries the longest rows of all three splits, and computes no reply.
func (e *Evaluator) CheckFit(ctx context.Context) error {
	examples := slices.Concat(e.Task.Train, e.Task.Validation, e.Task.Test)
	slices.SortStableFunc(examples, func(a, b task.Example) int { return cmp.Compare(len(b.Input), len(a.Input)) })
	examples = examples[:min(len(examples), rowsToFit)]

	requests := make([]lm.Request, len(examples))
	for i, example := range examples {
		requests[i] = e.request(e.Base(), example, 0)
	}
	err := e.Student.Check(ctx, requests)
	if fault, ok := errors.AsType[*lm.RequestError](err); ok {
		return rowError(examples[fault.Index], fault.Err)
	}
	return err
}
