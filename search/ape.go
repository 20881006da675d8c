package search

import (
	"context"

	"github.com/rs/zerolog"

	"tipster/method"
)

// APE is the Automatic Prompt Engineer (Zhou et al. 2023), as PRL runs it: infer instructions from
// solved rows, then paraphrase the best, round after round.
var APE = method.Method{
	Mutator: true,
	Defaults: `
		group_size = 8
		batch_size = 14
		rows_shown = 3
		beam = 3`,
	Paper: []string{method.PRL, baselineOfPRL, `
		group_size = 30
		rows_shown = 5
		beam = 10
		steps = 11`},
	Cost: generationCost,
	Start: func(_ context.Context, env *method.Env) (method.Search, error) {
		return ape{startPopulation(env)}, nil
	},
}

// generationCost is that of a group of new prompts, scored beside the leader.
func generationCost(s method.Settings) method.Cost {
	return method.Cost{Calls: (s.GroupSize + 1) * s.BatchSize * s.Samples, Writes: s.GroupSize}
}

// inferredTogether instructions come from the same rows, which the mutator then reads once.
const inferredTogether = 4

type ape struct{ *population }

// Step infers instructions the first time, and paraphrases the best after that.
func (a ape) Step(ctx context.Context, event *zerolog.Event) (method.Summary, error) {
	op, briefs := induce, make([]brief, a.GroupSize)
	if a.Env.Step == 1 {
		var solved []shownRow
		for i := range briefs {
			if i%inferredTogether == 0 {
				solved = a.solvedRows()
			}
			briefs[i] = briefOn(a.base())
			briefs[i].rows = solved
		}
	} else {
		op = paraphrase
		beam := best(a.members, a.Beam)
		for i := range briefs {
			briefs[i] = briefOn(beam[i%len(beam)])
		}
	}
	children, err := a.breed(ctx, op, briefs)
	if err != nil {
		return method.Summary{}, err
	}
	return a.report(event, children), nil
}

func (a ape) solvedRows() (rows []shownRow) {
	for _, example := range a.batches.Next(a.RowsShown) {
		row := showRow(example)
		if turn, ok := a.Task.Demonstration(example, false); ok {
			row.wanted = turn.Output
		}
		rows = append(rows, row)
	}
	return rows
}
