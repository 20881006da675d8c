package bench

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"tipster/engine"
	"tipster/lm"
)

// grid puts every input to the model under every prompt, in one call.
type grid struct {
	prompts, inputs int
	input           func(rng *rand.Rand, index int) string
	sampling        lm.Sampling
	change          func(*rand.Rand, []lm.Request) // if set, it has the last word on the requests
}

func (g grid) with(change func(*rand.Rand, []lm.Request)) grid {
	g.change = change
	return g
}

func (g grid) times(n int) grid {
	g.prompts *= n
	return g
}

// greedy replies are held to one length, so that every model does the same work.
func greedy(tokens int) lm.Sampling { return lm.Sampling{MaxTokens: tokens, IgnoreEOS: true} }

// sampled is how Countdown replies are drawn, also held to one length.
func sampled(tokens int) lm.Sampling {
	return lm.Sampling{MaxTokens: tokens, Temperature: 0.6, TopK: 20, TopP: 0.95, IgnoreEOS: true}
}

// generator is the engine or a peer.
type generator interface {
	lm.Generator
	counter
}

func (g grid) pass(ctx context.Context, s *session, rng *rand.Rand) (Pass, error) {
	requests := g.requests(rng)
	if err := g.warmUp(ctx, s.model, rng); err != nil {
		return Pass{}, err
	}
	pass, err := generate(ctx, s.model, requests)
	var wanted int64
	for _, request := range requests {
		wanted += int64(request.MaxTokens)
	}
	if err == nil && pass.GeneratedTokens != wanted {
		err = fmt.Errorf("the model's context of %d tokens left room for %d of the %d reply tokens; use a model with a longer one",
			s.model.Info().Context, pass.GeneratedTokens, wanted)
	}
	return pass, err
}

// warmUp samples as g does, on other text.
func (g grid) warmUp(ctx context.Context, model generator, rng *rand.Rand) error {
	small := grid{prompts: 1, inputs: 8, input: sentence, sampling: g.sampling}
	small.sampling.MaxTokens = 4
	_, err := model.Generate(engine.WithProgress(ctx, func(int, int) {}), small.requests(rng))
	return err
}

// generate times one call.
func generate(ctx context.Context, model generator, requests []lm.Request) (Pass, error) {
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
	if g.change != nil {
		g.change(rng, requests)
	}
	return requests
}

func shuffle(rng *rand.Rand, requests []lm.Request) {
	rng.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
}

// spreadLimits deals out the quantiles of a Rayleigh distribution, so that every seed has the same
// lengths: 4 to 256 tokens, 128 on average, and a few that go on long after the rest.
func spreadLimits(rng *rand.Rand, requests []lm.Request) {
	const shortest, longest, scale = 4, 256, 143
	for i, rank := range rng.Perm(len(requests)) {
		longer := 1 - float64(rank)/float64(len(requests))
		requests[i].MaxTokens = min(shortest+int(math.Round(scale*math.Sqrt(-math.Log(longer)))), longest)
	}
}
