package report

import (
	"cmp"
	"fmt"
	"slices"

	"tipster/pareto"
)

const mostCards = 4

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
		"Of %s, the frontier has %s. Prompts are compared row by row, on the training rows that both met. One is dominated if another is at least as good on all of those, and better on one. Where scores are finely graded or few rows are shared, that is rare.",
		counted(len(scored), "scored prompt"), number(len(members)))}}

	groups := []series{{key{"dominated", grey}, nil, 2.6}, {key{"frontier", blue}, nil, 3.4}, {key{"base", ink}, nil, 4.6}, {key{"chosen", orange}, nil, 5.4}}
	for i, c := range scored {
		// The base prompt and the chosen one are also in one of the first two.
		for group, in := range []bool{!slices.Contains(members, i), slices.Contains(members, i), c.Base, c.Chosen} {
			if in {
				groups[group].points = append(groups[group].points, c.point())
			}
		}
	}
	groups = slices.Insert(groups, 0, series{key: key{"best for its length", palette[2]}, points: tradeOff(scored)})
	s.Figures = plot{name: "frontier", title: "Training score against prompt length", x: "characters in the prompt", y: "training score", series: groups,
		caption: "The line joins the prompts that no shorter one outscored. Prompts met different rows, so small differences mean little."}.figures()

	for _, i := range members[:min(len(members), mostCards)] {
		c := scored[i]
		text := fmt.Sprintf("%s on %s, and best or tied on %s", score(c.mean()), counted(len(c.cells), "train row"), number(leads[i]))
		s.Cards = append(s.Cards, c.card(field{Name: "Score", Text: text}))
	}
	if len(members) > mostCards {
		s.Remarks = append(s.Remarks, fmt.Sprintf("The first %d are listed; the figure's CSV has them all.", mostCards))
	}
	if slices.ContainsFunc(r.steps, func(m moment) bool { return m["frontier"] > 0 }) {
		s.Remarks = append(s.Remarks, "The search drew parents from a frontier of its accepted prompts alone, which may be smaller.")
	}
	s.Remarks = append(s.Remarks, r.beyond(contenders)...)
	return s
}

// tradeOff gives the prompts that scored higher than every shorter one.
func tradeOff(scored []contender) (best []point) {
	points := make([]point, len(scored))
	for i, c := range scored {
		points[i] = c.point()
	}
	slices.SortStableFunc(points, func(a, b point) int { return cmp.Or(cmp.Compare(a.x, b.x), cmp.Compare(b.y, a.y)) })
	for _, at := range points {
		if len(best) == 0 || at.y > best[len(best)-1].y {
			best = append(best, at)
		}
	}
	return best
}

func (c contender) point() point { return point{float64(c.length()), c.mean(), c.candidate} }

// beyond says how many candidates were left out of the field.
func (r *record) beyond(contenders []contender) []string {
	if len(contenders) == len(r.candidates) {
		return nil
	}
	return []string{fmt.Sprintf("Only %s of the %s are considered: those with the most training evidence. prompts.jsonl has them all.", number(len(contenders)), counted(len(r.candidates), "candidate"))}
}
