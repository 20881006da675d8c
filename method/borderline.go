package method

import (
	"context"
	"fmt"

	"tipster/eval"
	"tipster/task"
)

const (
	poolBatches    = 2  // a pool of fewer batches than this is too small to learn from
	examplesAtOnce = 64 // measured in one call, between looks at the budget
)

// Pool is the examples that a method learns on.
type Pool struct {
	Examples []task.Example
	// Unfiltered says why Examples is the whole training split. It is empty if they are borderline.
	Unfiltered string
}

// Borderline keeps the training examples that the student, under the base prompt, gets right only
// some of the time: on the others, prompts seldom differ. calls gives the student calls still
// allowed, which do not bind where BorderlineRows says how many to measure.
func Borderline(ctx context.Context, e *eval.Evaluator, s Settings, calls func() int) (Pool, error) {
	train, needed := e.Task.Train, poolBatches*s.BatchSize
	wanted := max(s.BorderlinePool, needed)
	if s.BorderlineRows > 0 {
		needed, wanted = min(needed, s.BorderlinePool/2), len(train)
		last := e.Budget.Calls() + s.BorderlineRows*s.BorderlineSamples
		calls = func() int { return last - e.Budget.Calls() }
	}
	switch {
	case s.BorderlineShare == 0:
		return Pool{train, "borderline_share is 0"}, nil
	case e.Greedy():
		return Pool{train, "a greedy student has no borderline rows"}, nil
	case len(train) <= needed:
		return Pool{train, "they are too few to filter"}, nil
	case calls() < 2*needed*s.BorderlineSamples: // it is rare for over half to be borderline
		return Pool{train, "the run is too short to look for borderline rows"}, nil
	}

	var pool []task.Example
	measured := 0
	for len(pool) < wanted {
		chunk := train[measured:min(len(train), measured+examplesAtOnce, measured+max(0, calls())/s.BorderlineSamples)]
		if len(chunk) == 0 {
			break
		}
		rates, err := e.Sample(ctx, []eval.Trial{{Policy: e.Base(), Examples: chunk}}, 0, s.BorderlineSamples)
		if err != nil {
			return Pool{}, err
		}
		for i, rate := range rates[0].Scores() {
			if s.BorderlineLow <= rate && rate <= s.BorderlineHigh {
				pool = append(pool, chunk[i])
			}
		}
		measured += len(chunk)
	}
	if len(pool) < needed {
		return Pool{train, fmt.Sprintf("only %d of the %d measured were borderline", len(pool), measured)}, nil
	}
	return Pool{Examples: pool}, nil
}
