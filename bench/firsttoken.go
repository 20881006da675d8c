package bench

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"tipster/engine"
	"tipster/lm"
)

// firstToken loads a model that is on disk, and has it write one token. It has no warm-up.
type firstToken struct{}

func (firstToken) pass(ctx context.Context, s *session, rng *rand.Rand) (Pass, error) {
	chat := lm.Input{Messages: []lm.Message{{Role: lm.User, Content: filler(rng, 12)}}}
	s.close()
	began := time.Now()
	if err := s.open(ctx); err != nil {
		return Pass{}, err
	}
	if s.model.Usage() != (engine.Usage{}) {
		return Pass{}, errors.New("the model is in use elsewhere in this process, so its loading cannot be timed")
	}
	pass, err := generate(ctx, s.model, []lm.Request{{Input: chat, Sampling: greedy(1)}})
	pass.Seconds = time.Since(began).Seconds()
	return pass, err
}
