package search

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"tipster/method"
)

// evolution is what the two forms of EvoPrompt (Guo et al. 2024) share: group_size living prompts.
type evolution struct {
	*population
	living []*member
}

func evoPrompt(start func(evolution) method.Search) method.Method {
	return method.Method{
		Mutator: true,
		Defaults: `
			group_size = 8
			batch_size = 14`,
		// The first step founds the population, and ten generations follow.
		Paper: []string{method.PRL, baselineOfPRL, `
			group_size = 10
			steps = 11`},
		Cost: generationCost,
		Start: func(_ context.Context, env *method.Env) (method.Search, error) {
			return start(evolution{population: startPopulation(env)}), nil
		},
	}
}

// found is the step that makes a population of the base prompt and its paraphrases.
func (e *evolution) found(ctx context.Context, event *zerolog.Event) (method.Summary, error) {
	children, err := e.breed(ctx, paraphrase, slices.Repeat([]brief{briefOn(e.base())}, max(1, e.GroupSize-1)))
	if err != nil {
		return method.Summary{}, err
	}
	if len(children) > 0 {
		e.living = best(e.members, e.GroupSize)
	}
	return e.report(event, children), nil
}

// others gives the members but one, or that one if there is no other.
func others(members []*member, one *member) []*member {
	if len(members) == 1 {
		return members
	}
	return slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m == one })
}
