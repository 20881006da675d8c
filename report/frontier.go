package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"tipster/eval"
	"tipster/pareto"
	"tipster/teach"
)

const (
	mostInField = 120 // the frontier compares every pair
	mostCards   = 6
)

// contender is a candidate with its scores on the training rows that it met.
type contender struct {
	*candidate
	cells pareto.Vector
}

func (c contender) mean() (mean float64) {
	for _, cell := range c.cells {
		mean += cell.Value
	}
	return mean / float64(len(c.cells))
}

// readField gives the leading candidates, the chosen one and its ancestors, in the order of their evidence.
func (r *record) readField(ctx context.Context) ([]contender, error) {
	wanted := map[string]bool{}
	line, _ := r.ancestry()
	for _, c := range slices.Concat(r.candidates[:min(len(r.candidates), mostInField)], line) {
		wanted[c.ID] = true
	}
	calls, places := map[string][]trainingCall{}, map[uint64]int{}
	err := r.eachRollout(ctx, teach.Training, wanted, func(call eval.Rollout) {
		if _, seen := places[call.Example]; !seen {
			places[call.Example] = len(places)
		}
		calls[call.Prompt] = append(calls[call.Prompt], trainingCall{places[call.Example], call.Sample, call.Exact, call.Score})
	})
	var field []contender
	for _, c := range r.candidates {
		if wanted[c.ID] {
			field = append(field, contender{c, vectorOf(calls[c.ID])})
		}
	}
	return field, err
}

type trainingCall struct {
	row    int
	sample uint64
	exact  bool
	score  float64
}

// vectorOf gives each row the mean of its samples. Where there are exact scores it takes only those: the
// replies beside them were asked for to show a mutator.
func vectorOf(calls []trainingCall) (vector pareto.Vector) {
	if slices.ContainsFunc(calls, func(c trainingCall) bool { return c.exact }) {
		calls = slices.DeleteFunc(calls, func(c trainingCall) bool { return !c.exact })
	}
	order := func(a, b trainingCall) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.sample, b.sample)) }
	slices.Reverse(calls) // so that the last of a call that was logged twice is kept
	slices.SortStableFunc(calls, order)
	calls = slices.CompactFunc(calls, func(a, b trainingCall) bool { return order(a, b) == 0 })
	sum, samples := 0.0, 0.0
	for i, call := range calls {
		if sum, samples = sum+call.score, samples+1; i+1 == len(calls) || calls[i+1].row != call.row {
			vector = append(vector, pareto.Cell{ID: call.row, Value: sum / samples})
			sum, samples = 0, 0
		}
	}
	return vector
}

func (r *record) frontier(contenders []contender) section {
	scored := slices.DeleteFunc(slices.Clone(contenders), func(c contender) bool { return len(c.cells) == 0 || c.Policy != "" })
	if len(scored) < 2 {
		return section{}
	}
	vectors := make([]pareto.Vector, len(scored))
	for i, c := range scored {
		vectors[i] = c.cells
	}
	members, leads := pareto.Frontier(vectors), pareto.Leads(vectors)
	s := section{ID: "frontier", Title: "Pareto frontier", Text: []string{fmt.Sprintf(
		"Of %s, the frontier has %s. Prompts are compared row by row, on the training rows that both met. One is dominated if another is at least as good on all of those, and better on one.",
		counted(len(scored), "scored prompt"), number(len(members)))}}

	groups := []series{{key{"dominated", grey}, nil, 2.6}, {key{"frontier", blue}, nil, 3.4}, {key{"base", ink}, nil, 4.6}, {key{"chosen", orange}, nil, 5.4}}
	for i, c := range scored {
		at := point{float64(c.length()), c.mean(), c.candidate}
		// The base prompt and the chosen one are also in one of the first two.
		for group, in := range []bool{!slices.Contains(members, i), slices.Contains(members, i), c.Base, c.Chosen} {
			if in {
				groups[group].points = append(groups[group].points, at)
			}
		}
	}
	s.Figures = plot{name: "frontier", title: "Training score against prompt length", x: "characters in the prompt", y: "training score", series: groups,
		caption: "A prompt on the frontier may have a low mean: it need only be unbeaten on its own rows."}.figures()

	for _, i := range members[:min(len(members), mostCards)] {
		c := scored[i]
		text := fmt.Sprintf("%s on %s; none is better on %s of them", score(c.mean()), counted(len(c.cells), "train row"), number(leads[i]))
		s.Cards = append(s.Cards, c.card(field{Name: "Score", Text: text}))
	}
	if len(members) > mostCards {
		s.Remarks = append(s.Remarks, fmt.Sprintf("The first %d are listed; the figure's CSV has them all.", mostCards))
	}
	s.Remarks = append(s.Remarks, r.beyond(contenders)...)
	return s
}

// beyond says how many candidates were left out of the field.
func (r *record) beyond(contenders []contender) []string {
	if len(contenders) == len(r.candidates) {
		return nil
	}
	return []string{fmt.Sprintf("Only %s of the %s are considered: those with the most training evidence. prompts.jsonl has them all.", number(len(contenders)), counted(len(r.candidates), "candidate"))}
}

// finalists is the race on validation.
func (r *record) finalists() section {
	raced := slices.DeleteFunc(slices.Clone(r.candidates), func(c *candidate) bool { return c.Split != "validation" })
	if len(raced) < 2 {
		return section{}
	}
	slices.SortStableFunc(raced, func(a, b *candidate) int {
		switch {
		case a.Chosen:
			return -1
		case b.Chosen:
			return 1
		}
		return cmp.Or(cmp.Compare(b.N, a.N), cmp.Compare(b.Score, a.Score))
	})
	s := section{ID: "finalists", Title: "Finalists", Text: []string{fmt.Sprintf(
		"Of %s, %s raced on validation. Those that fell behind were dropped after fewer rows.", counted(len(r.candidates), "prompt"), number(len(raced)))}}
	if len(raced) > mostCards {
		raced, s.Remarks = raced[:mostCards], []string{fmt.Sprintf("The %d that went furthest are listed; prompts.jsonl has them all.", mostCards)}
	}
	for _, c := range raced {
		s.Cards = append(s.Cards, c.card(c.standing()))
	}
	return s
}
