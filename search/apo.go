package search

import (
	"context"
	"fmt"
	"slices"

	"github.com/rs/zerolog"

	"tipster/method"
	"tipster/task"
)

// APO is Automatic Prompt Optimization (Pryzant et al. 2023): a beam search in which the mutator
// criticizes a prompt for its errors, and rewrites it against the critique. Its bandit is successive halving.
var APO = method.Method{
	Mutator:  true,
	Defaults: `group_size = 4`,
	Paper: []string{method.PRL, baselineOfPRL, `
		fresh_rows = true
		batch_size = 64
		beam = 4
		critiques = 4
		rows_shown = 4
		paraphrases = 2
		group_size = 8
		steps = 6`},
	Cost: func(s method.Settings) method.Cost {
		batches := s.Beam
		for field := s.Beam * (1 + s.GroupSize); field > s.Beam; field /= 2 {
			batches += field
		}
		return method.Cost{Calls: batches * s.BatchSize * s.Samples, Writes: s.Beam * s.Critiques * (2 + s.Paraphrases)}
	},
	Check: func(_ method.Settings, t *task.Task) error {
		if t.ScoresOverlap() {
			return fmt.Errorf("the method apo learns from replies that are right or wrong, and %s scores them by degrees; use reflect, ape, evo-ga or evo-de", t.VerifierName)
		}
		return nil
	},
	Start: func(_ context.Context, env *method.Env) (method.Search, error) {
		p := startPopulation(env)
		return &apo{p, []*member{p.base()}}, nil
	},
}

type apo struct {
	*population
	beam []*member
}

// Step expands the beam, and halves the field until it is a beam again.
func (a *apo) Step(ctx context.Context, event *zerolog.Event) (summary method.Summary, err error) {
	if err := a.findFailures(ctx, a.beam...); err != nil {
		return summary, err
	}
	critiqued, err := a.critique(ctx)
	if err != nil {
		return summary, err
	}
	rewrites, err := a.expand(ctx, critiqued)
	a.Random.Shuffle(len(rewrites), func(i, j int) { rewrites[i], rewrites[j] = rewrites[j], rewrites[i] })
	children := a.adopt(rewrites, a.GroupSize*len(a.beam))
	if err != nil {
		return summary, err
	}
	for field, open := slices.Concat(a.beam, children), len(children) > 0; open; open = len(field) > a.Beam {
		if err := a.measure(ctx, field, a.rows()); err != nil {
			return summary, err
		}
		field = best(field, max(a.Beam, len(field)/2))
		a.beam = best(field, a.Beam)
	}
	return a.report(event.Int("critiques", len(critiqued)), children), nil
}

// critique gives briefs that each hold some errors of a prompt, and the mutator's reason for them.
func (a *apo) critique(ctx context.Context) (briefs []brief, _ error) {
	for _, parent := range a.beam {
		for range a.Critiques {
			b := briefOn(parent)
			if b.rows = a.failuresOf(parent); len(b.rows) > 0 {
				briefs = append(briefs, b)
			}
		}
	}
	critiques, err := a.ask(ctx, criticize, briefs)
	for i, critique := range critiques {
		briefs[i].critique = critique
	}
	return slices.DeleteFunc(briefs, func(b brief) bool { return b.critique == "" }), err
}

// expand gives a rewrite for each critique, and paraphrases of those. With an error, it gives what it has.
func (a *apo) expand(ctx context.Context, critiqued []brief) ([]rewrite, error) {
	repaired, err := a.rewrite(ctx, repair, critiqued)
	if err != nil {
		return nil, err
	}
	var briefs []brief
	for _, r := range repaired {
		briefs = append(briefs, slices.Repeat([]brief{{parent: r.parent, own: r.text}}, a.Paraphrases)...)
	}
	reworded, err := a.rewrite(ctx, paraphrase, briefs)
	return append(repaired, reworded...), err
}
