package journal

import (
	"context"

	"tipster/lm"
)

// totalling gives one Terms for each sequence: the sum over its tokens.
type totalling struct{ lm.Learner }

func (t totalling) Measure(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	return totals(t.Learner.Measure(ctx, sequences, temperature))
}

func (t totalling) Accumulate(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	return totals(t.Learner.Accumulate(ctx, sequences, temperature))
}

func totals(terms [][]lm.Terms, err error) ([][]lm.Terms, error) {
	for i, tokens := range terms {
		var sum lm.Terms
		for _, token := range tokens {
			sum = lm.Terms{Logprob: sum.Logprob + token.Logprob, Entropy: sum.Entropy + token.Entropy, KL: sum.KL + token.KL}
		}
		terms[i] = []lm.Terms{sum}
	}
	return terms, err
}
