package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"tipster/lm"
	"tipster/task"
	"tipster/verifier"
)

// rowsToFit bounds the tokenizing that CheckFit asks for on a large file.
const rowsToFit = 512

// CheckFit names a row that the student would refuse under the base prompt, such as one past its
// context. It tries the longest rows of all three splits, and computes no reply.
func (e *Evaluator) CheckFit(ctx context.Context) error {
	examples := longest(rowsToFit, e.Task.Train, e.Task.Validation, e.Task.Test)
	requests := []lm.Request{e.Request(e.Base(), task.Example{Case: verifier.Case{Input: "."}}, 0)}
	for _, example := range examples {
		requests = append(requests, e.Request(e.Base(), example, 0))
	}
	err := e.Student.Check(ctx, requests)
	switch fault, refused := errors.AsType[*lm.RequestError](err); {
	case !refused:
		return err
	case fault.Index == 0:
		return fmt.Errorf("the student cannot take the base prompt: %w", fault.Err)
	default:
		return RowError(examples[fault.Index-1], fault.Err)
	}
}

// longest gives the count examples with the longest inputs, the longest first.
func longest(count int, splits ...[]task.Example) (kept []task.Example) {
	shortest := -1 // of those kept at the last trim
	trim := func() {
		slices.SortStableFunc(kept, func(a, b task.Example) int { return cmp.Compare(len(b.Input), len(a.Input)) })
		kept = kept[:min(len(kept), count)]
	}
	for _, split := range splits {
		for i := range split {
			if len(split[i].Input) > shortest {
				kept = append(kept, split[i])
			}
			if len(kept) == 4*count {
				trim()
				shortest = len(kept[count-1].Input)
			}
		}
	}
	trim()
	return kept
}
