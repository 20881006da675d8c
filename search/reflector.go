package search

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/method"
)

// Reflector is the mutator's part in reflective search, for a search that keeps its own population.
type Reflector struct{ mutator *mutator }

// NewReflector uses the Env's mutator.
func NewReflector(env *method.Env) *Reflector { return &Reflector{newMutator(env, 0)} }

// Rewrite asks for count instructions that mend the failures on a sheet, or else say the same in
// other words. It gives those that are fit to try.
func (r *Reflector) Rewrite(ctx context.Context, instruction string, sheet eval.Sheet, count int, event *zerolog.Event) ([]string, error) {
	parent := &member{rewrite: rewrite{text: instruction}}
	parent.readReplies(sheet)
	op, b := mend, briefOn(parent)
	if b.rows = r.mutator.failuresOf(parent); len(b.rows) == 0 {
		op = paraphrase
	}
	rewrites, err := r.mutator.rewrite(ctx, op, slices.Repeat([]brief{b}, count))
	r.mutator.reportTally(event)
	texts := make([]string, len(rewrites))
	for i, rewrite := range rewrites {
		texts[i] = rewrite.text
	}
	return texts, err
}
