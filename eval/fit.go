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
// context. It tries the longest rows of all three splits, and scores nothing.
func (e *Evaluator) CheckFit(ctx context.Context) error {
	if _, listed := e.Task.Verifier.(verifier.Enumerable); listed && e.Task.RankLabels && !e.Enumerable() {
		return errNoRanking
	}
	err := e.Student.Check(ctx, []lm.Request{e.Request(e.Base(), task.Example{Case: verifier.Case{Input: "."}}, 0)})
	if fault, refused := errors.AsType[*lm.RequestError](err); refused {
		return fmt.Errorf("the student cannot take the base prompt: %w", fault.Err)
	}
	if err != nil {
		return err
	}
	examples := Longest(rowsToFit, func(x *task.Example) int { return len(x.Input) }, e.Task.Train, e.Task.Validation, e.Task.Test)
	requests := make([]lm.Request, len(examples))
	for i, example := range examples {
		requests[i] = e.Request(e.Base(), example, 0)
	}
	return NameRow(examples, e.Student.Check(ctx, requests))
}

// Longest gives the count examples of the greatest length, the longest first.
func Longest(count int, length func(*task.Example) int, splits ...[]task.Example) (kept []task.Example) {
	shortest := -1 // of those kept at the last trim
	trim := func() {
		slices.SortStableFunc(kept, func(a, b task.Example) int { return cmp.Compare(length(&b), length(&a)) })
		kept = kept[:min(len(kept), count)]
	}
	for _, split := range splits {
		for i := range split {
			if length(&split[i]) > shortest {
				kept = append(kept, split[i])
			}
			if len(kept) == 4*count {
				trim()
				shortest = length(&kept[count-1])
			}
		}
	}
	trim()
	return kept
}
