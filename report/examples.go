package report

import (
	"cmp"
	"fmt"
	"slices"

	"tipster/eval"
	"tipster/lm"
	"tipster/lm/draft"
	"tipster/task"
)

const mostExamples = 8

// change is a way in which a row's score may move.
type change struct {
	name, word string
	sign       float64
}

var (
	fixed  = change{"fixed", "higher", 1}
	broken = change{"broken", "lower", -1}
)

// changed shows the test rows that moved most in one direction.
func (r *record) changed(c change) section {
	t := r.tested
	if t.base.Rows() == 0 {
		return section{}
	}
	each := r.rowMetric().Each
	before, after := t.base.Means(each), t.learned.Means(each)
	move := func(i int) float64 { return c.sign * (after[i] - before[i]) }
	var rows []int
	for i := range before {
		if move(i) > 1e-9 {
			rows = append(rows, i)
		}
	}
	if len(rows) == 0 {
		return section{}
	}
	s := section{ID: c.name, Title: "Examples " + c.name}
	base, learned := r.sides()
	text := fmt.Sprintf("The %s scored %s than the %s on %s of %s.", learned.name, c.word, base.name, number(len(rows)), counted(len(before), "test row"))
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(move(b), move(a)) })
	if len(rows) > mostExamples {
		text, rows = text+fmt.Sprintf(" These are the first %d of those that changed most.", mostExamples), rows[:mostExamples]
	}
	s.Text = []string{text}
	earlier, later := "Base", "Learned"
	if r.tunes() {
		earlier, later = "Before", "After"
	}
	sampled, settled := false, false
	for _, i := range rows {
		row, was, is := t.base.Examples[i], extreme(t.base.Outcomes[i], -c.sign), extreme(t.learned.Outcomes[i], c.sign)
		fields := []field{quotedInput(row), quoted("Target", row.Target), reply(earlier, was, -c.sign), reply(later, is, c.sign)}
		if c == broken && is.Feedback != "" {
			fields = append(fields, quoted("Verifier", is.Feedback))
		}
		title := fmt.Sprintf("Test row %s · %s → %s", number(t.places[i]+1), score(before[i]), score(after[i]))
		s.Cards = append(s.Cards, card{Title: title, Fields: fields})
		sampled, settled = sampled || len(t.base.Outcomes[i]) > 1, settled || stoppedEarly(was) || stoppedEarly(is)
	}
	if sampled {
		s.Remarks = append(s.Remarks, "A row's score is the mean of several replies. Shown are the two that differ most.")
	}
	if settled {
		s.Remarks = append(s.Remarks, "A reply that ends in […] was stopped, because its score was settled or it reached the limit on tokens.")
	}
	return s
}

// extreme is the best reply or, for a negative sign, the worst.
func extreme(replies []eval.Outcome, sign float64) eval.Outcome {
	return slices.MaxFunc(replies, func(a, b eval.Outcome) int { return cmp.Compare(sign*a.Score, sign*b.Score) })
}

func stoppedEarly(o eval.Outcome) bool { return o.Finish == lm.Settled || o.Finish == lm.Length }

func quoted(name, text string) field {
	return field{Name: name, Text: draft.Excerpt(text, shownCharacters)}
}

// quotedInput gives only the numbers of a Countdown problem, whose request is long and always the same.
func quotedInput(row task.Example) field {
	if len(row.Numbers) > 0 {
		return quoted("Numbers", fmt.Sprint(row.Numbers))
	}
	return quoted("Input", row.Input)
}

func reply(name string, o eval.Outcome, sign float64) field {
	f := quoted(name, o.Output)
	if stoppedEarly(o) {
		f.Text += " […]"
	}
	if f.Tone = good; sign < 0 {
		f.Tone = bad
	}
	return f
}
