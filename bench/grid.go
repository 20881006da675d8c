package bench

import (
	"context"
	"math/rand/v2"

	"tipster/engine"
	"tipster/lm"
)

// grid puts every input to the model under every prompt, in one call.
type grid struct {
	prompts, inputs int
	input           func(rng *rand.Rand, index int) string
	sampling        lm.Sampling
}

// sampled is how Countdown replies are drawn, held to one length so that every model does the same work.
func sampled(tokens int) lm.Sampling {
	return lm.Sampling{MaxTokens: tokens, Temperature: 0.6, TopK: 20, TopP: 0.95, IgnoreEOS: true}
}

func (g grid) pass(ctx context.Context, model *engine.Model, rng *rand.Rand) (Pass, error) {
	warmUp := grid{prompts: 1, inputs: 8, input: sentence, sampling: g.sampling}
	warmUp.sampling.MaxTokens = 4
	unreported := engine.WithProgress(ctx, func(int, int) {})
	if _, err := model.Generate(unreported, warmUp.requests(rng)); err != nil {
		return Pass{}, err
	}
	requests := g.requests(rng)
	pass, err := timed(model, func() error {
		_, err := model.Generate(ctx, requests)
		return err
	})
	pass.Requests = len(requests)
	return pass, err
}

func (g grid) requests(rng *rand.Rand) []lm.Request {
	inputs := make([]string, g.inputs)
	for i := range inputs {
		inputs[i] = g.input(rng, i)
	}
	seed := rng.Uint64()
	var requests []lm.Request
	for range g.prompts {
		system := lm.Message{Role: lm.System, Content: prompt(rng)}
		for i, input := range inputs {
			requests = append(requests, lm.Request{
				Input:    lm.Input{Messages: []lm.Message{system, {Role: lm.User, Content: input}}},
				Sampling: g.sampling,
				Noise:    lm.Noise{Seed: seed, Example: uint64(i)},
			})
		}
	}
	return requests
}
