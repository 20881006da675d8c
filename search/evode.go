package search

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"tipster/method"
)

// EvoDE is EvoPrompt's differential evolution: for each prompt, the mutator changes the words in
// which two others differ, works them into the best, and crosses that with the prompt.
var EvoDE = evoPrompt(func(e evolution) method.Search { return &evoDE{e} })

type evoDE struct{ evolution }

// Step is one generation.
func (d *evoDE) Step(ctx context.Context, event *zerolog.Event) (method.Summary, error) {
	if len(d.living) == 0 {
		return d.found(ctx, event)
	}
	fittest, briefs := best(d.living, 1)[0], make([]brief, d.GroupSize)
	for i := range briefs {
		parent := d.living[i%len(d.living)]
		donors := others(d.living, parent)
		first := d.pick(donors)
		briefs[i] = briefOn(parent)
		briefs[i].first, briefs[i].second, briefs[i].best = first.text, d.pick(others(donors, first)).text, fittest.text
	}
	children, err := d.breed(ctx, differ, briefs)
	if err != nil {
		return method.Summary{}, err
	}
	for _, child := range children {
		switch at := slices.Index(d.living, child.parent); {
		case len(d.living) < d.GroupSize: // the mutator left places empty at the founding
			d.living = append(d.living, child)
		case at >= 0 && child.evidence > child.parent.evidence:
			d.living[at] = child
		}
	}
	return d.report(event, children), nil
}

func (d *evoDE) pick(members []*member) *member { return members[d.Random.IntN(len(members))] }
