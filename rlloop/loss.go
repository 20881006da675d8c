package rlloop

import (
	"context"
	"math"

	"tipster/lm"
)

// objective is what an update minimises, over the tokens that the teacher sampled:
//
//	-mean over tips(advantage x sum or mean of its tokens' clipped probability ratios)
//	+ klWeight x mean token KL - entropyWeight x mean token entropy
//
// In a batch's first update every ratio is 1, and its gradient is that of the log-probability.
type objective struct {
	advantages     []float64 // of each tip
	meanOverTokens bool

	klWeight, entropyWeight, clip float64
}

// tokenBatch is a step's tips as the Learner takes them.
type tokenBatch struct {
	// families are answers to the same question. Each is one call, which computes the question once.
	families [][]tokenRun
	lengths  []int   // the sampled tokens of each tip
	sampled  float64 // their sum
}

type tokenRun struct {
	lm.Sequence
	tip     int
	sampled []bool
	first   []lm.Terms // before any update
}

func newTokenBatch(tips []tip) *tokenBatch {
	b := &tokenBatch{}
	for g, tip := range tips {
		length := tip.tokens()
		b.lengths, b.sampled = append(b.lengths, length), b.sampled+float64(length)
		for f, d := range tip.drafts {
			if f == len(b.families) {
				b.families = append(b.families, nil)
			}
			for _, run := range d.Runs {
				b.families[f] = append(b.families[f], tokenRun{Sequence: lm.Sequence{Prompt: run.Prompt, Reply: run.Reply}, tip: g, sampled: run.Sampled})
			}
		}
	}
	return b
}

// accumulate adds the objective's gradient to the teacher's next step.
func (b *tokenBatch) accumulate(ctx context.Context, teacher lm.Learner, temperature float64, o objective) error {
	for _, runs := range b.families {
		sequences := make([]lm.Sequence, len(runs))
		for i, run := range runs {
			sequences[i] = run.Sequence
		}
		now := make([][]lm.Terms, len(runs))
		if runs[0].first != nil {
			var err error
			if now, err = teacher.Measure(ctx, sequences, temperature); err != nil {
				return err
			}
		}
		for i, run := range runs {
			sequences[i].Weights = b.weigh(run, now[i], o)
		}
		terms, err := teacher.Accumulate(ctx, sequences, temperature)
		if err != nil {
			return err
		}
		for i := range runs {
			if runs[i].first == nil {
				runs[i].first = terms[i]
			}
		}
	}
	return nil
}

// weigh gives each token's weights. now is nil before any update.
func (b *tokenBatch) weigh(run tokenRun, now []lm.Terms, o objective) []lm.Terms {
	advantage := o.advantages[run.tip] / float64(len(b.lengths))
	if o.meanOverTokens {
		advantage /= float64(b.lengths[run.tip])
	}
	weights := make([]lm.Terms, len(run.Reply))
	for i, sampled := range run.sampled {
		if !sampled {
			continue
		}
		ratio := 1.0
		if now != nil {
			ratio = math.Exp(now[i].Logprob - run.first[i].Logprob)
		}
		if advantage > 0 && ratio > 1+o.clip || advantage < 0 && ratio < 1-o.clip {
			ratio = 0 // the clipped term is constant
		}
		weights[i] = lm.Terms{Logprob: -advantage * ratio, KL: o.klWeight / b.sampled, Entropy: -o.entropyWeight / b.sampled}
	}
	return weights
}

// means are over the sampled tokens, before any update.
func (b *tokenBatch) means() (entropy, kl float64) {
	for _, runs := range b.families {
		for _, run := range runs {
			for i, token := range run.first {
				if run.sampled[i] {
					entropy, kl = entropy+token.Entropy/b.sampled, kl+token.KL/b.sampled
				}
			}
		}
	}
	return entropy, kl
}
