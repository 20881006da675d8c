package auto

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"tipster/eval"
	"tipster/method"
)

// logits are a row's log-probabilities: of each label, and last of the likeliest other reply.
type logits []float64

func (z logits) top() int { return floats.MaxIdx(z) }

func (z logits) plus(shift []float64) logits { return floats.AddTo(make(logits, len(z)), z, shift) }

// lens is how the student's odds are read.
type lens struct {
	temperature, floor float64
	ranked             bool // the reply is the likeliest label, so there is no other
}

const (
	// leastLeft after the labels is what float32 can still tell from nothing.
	leastLeft = 1e-7
	// At this temperature and floor, a label is seen up to ten logits behind the best.
	nearlyGreedy, nearlyGreedyFloor = 0.4, 1e-11
	// otherShare of what is left after the labels is taken to be one token's.
	otherShare = 0.5
)

// newLens reads a greedy student at a low temperature. At 1, many unlikely replies add up to outweigh
// the label that it would write, and labels that begin alike are not seen to gain by that.
func (s *search) newLens() lens {
	if s.Task.RankLabels || s.Revision < method.KnowsSpellings {
		return lens{1, leastLeft, s.Task.RankLabels}
	}
	return lens{temperature: nearlyGreedy, floor: nearlyGreedyFloor}
}

func (s *search) odds(ctx context.Context, trials []eval.Trial) ([]eval.Sheet, error) {
	return s.Evaluator.Odds(ctx, trials, s.lens.temperature, s.lens.floor)
}

// read takes no odds at all for a request that the student refused.
func (l lens) read(odds []float32, labels int) logits {
	z, rest := slices.Repeat(logits{math.Log(l.floor)}, labels+1), 1.0
	for label, p := range odds {
		z[label], rest = math.Log(float64(p)+l.floor), rest-float64(p)
	}
	if !l.ranked || odds == nil {
		z[labels] = math.Log(otherShare*max(0, rest) + leastLeft)
	}
	floats.Scale(l.temperature, z)
	return z
}
