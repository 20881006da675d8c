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

// firsts gives one call in int8 the exact keys and values of the tokens that its prompts start with.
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

// of gives the rows of a batch that start a text, and what belongs in them. A nil firsts gives none.
func (f *firsts) of(ctx context.Context, b scheduler.Batch, r graphRunner) (rows []int32, exact []nn.First, _ error) {
	row := 0
	for _, span := range b.Spans {
		if token := b.Tokens[row]; f != nil && span.Start == 0 {
			if f.known[token] == nil {
				if err := f.computeFrom(ctx, token, r); err != nil {
					return nil, nil, err
				}
			}
			rows, exact = append(rows, int32(row)), append(exact, f.known[token])
		}
		row += span.Rows
	}
	return rows, exact, nil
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
