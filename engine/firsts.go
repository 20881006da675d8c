package engine

import (
	"context"
	"maps"
	"slices"

	"tipster/engine/nn"
	"tipster/engine/scheduler"
)

// firstsAtOnce share one reading of the model's file.
const firstsAtOnce = 64

// firsts gives one call in int8 the exact results of the tokens that its prompts start with.
type firsts struct {
	tokens []int32 // in order, as the scheduler starts them
	known  map[int32]nn.First
}

func newFirsts(jobs []scheduler.Job, known map[int32]nn.First) *firsts {
	f := &firsts{known: map[int32]nn.First{}}
	maps.Copy(f.known, known)
	for _, job := range jobs {
		f.tokens = append(f.tokens, job.Prompt[0])
	}
	slices.Sort(f.tokens)
	f.tokens = slices.Compact(f.tokens)
	return f
}

// of gives those of the batch's rows that start a text. A nil firsts gives none.
func (f *firsts) of(ctx context.Context, b scheduler.Batch, r graphRunner) (map[int32]nn.First, error) {
	byRow, row := map[int32]nn.First{}, int32(0)
	for _, span := range b.Spans {
		if token := b.Tokens[row]; f != nil && span.Start == 0 {
			if f.known[token] == nil {
				if err := f.computeFrom(ctx, token, r); err != nil {
					return nil, err
				}
			}
			byRow[row] = f.known[token]
		}
		row += int32(span.Rows)
	}
	return byRow, nil
}

func (f *firsts) computeFrom(ctx context.Context, token int32, r graphRunner) error {
	at, _ := slices.BinarySearch(f.tokens, token)
	tokens := f.tokens[at:min(at+firstsAtOnce, len(f.tokens))]
	computed, err := r.model.Firsts(ctx, tokens, r.adapter)
	clear(f.known)
	for i, first := range computed {
		f.known[tokens[i]] = first
	}
	return err
}
