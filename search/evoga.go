package search

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"tipster/method"
)

// EvoGA is EvoPrompt's genetic algorithm: the mutator crosses two fit prompts and mutates the result.
var EvoGA = evoPrompt(func(e evolution) method.Search { return &evoGA{e} })

type evoGA struct{ evolution }

// Step is one generation.
func (g *evoGA) Step(ctx context.Context, event *zerolog.Event) (method.Summary, error) {
	if len(g.living) == 0 {
		return g.found(ctx, event)
	}
	briefs := make([]brief, g.GroupSize)
	for i := range briefs {
		parent := g.roulette(g.living)
		briefs[i] = briefOn(parent)
		briefs[i].first = g.roulette(others(g.living, parent)).text
	}
	children, err := g.breed(ctx, crossAndMutate, briefs)
	if err != nil {
		return method.Summary{}, err
	}
	g.living = best(slices.Concat(g.living, children), g.GroupSize)
	return g.report(event, children), nil
}

// roulette draws a member in proportion to its score.
func (g *evoGA) roulette(members []*member) *member {
	scores := make([]float64, len(members))
	for i, m := range members {
		scores[i] = m.score()
	}
	return members[g.Spin(scores)]
}
