package report

import (
	"cmp"
	"fmt"
	"slices"
)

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
