package search

import (
	"context"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"tipster/eval"
	"tipster/task"
)

// recentFailures is how many a member remembers.
const recentFailures = 64

// failure is a row, and what the student made of it.
type failure struct {
	row             task.Example
	reply, feedback string
}

// readReplies keeps the wrong replies. Where scores come in degrees, those are the worse half.
func (m *member) readReplies(sheet eval.Sheet) {
	mean := stat.Mean(sheet.Scores(), nil)
	for x, samples := range sheet.Outcomes {
		row := sheet.Examples[x]
		at := slices.IndexFunc(samples, func(o eval.Outcome) bool { return o.Score < 1 && o.Score <= mean+1e-9 })
		if at >= 0 && !slices.ContainsFunc(m.failures, func(f failure) bool { return f.row.ID == row.ID }) {
			m.failures = append(m.failures, failure{row, samples[at].Output, samples[at].Feedback})
		}
	}
	m.replies += sheet.Rows()
	m.failures = m.failures[max(0, len(m.failures)-recentFailures):]
}

// findFailures tries on a new batch those members that have too few failures to show.
func (p *population) findFailures(ctx context.Context, members ...*member) error {
	members = slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return len(m.failures) >= 2*p.RowsShown })
	if len(members) == 0 {
		return nil
	}
	rows := p.batches.Next(p.BatchSize)
	if !p.Exact() {
		return p.measure(ctx, members, rows)
	}
	// The exact reward comes with no reply to read.
	trials := make([]eval.Trial, len(members))
	for i, m := range members {
		trials[i] = eval.Trial{Policy: m.prompt, Examples: slices.DeleteFunc(slices.Clone(rows), m.shows)}
	}
	sheets, err := p.Evaluator.Sample(ctx, trials, p.BorderlineSamples+p.Step*p.Samples, 1)
	for i, sheet := range sheets {
		members[i].readReplies(sheet)
	}
	return err
}

// failuresOf draws as many of a member's failures as the mutator is shown at once.
func (m *mutator) failuresOf(failed *member) []shownRow {
	var rows []shownRow
	for _, i := range m.Random.Perm(len(failed.failures))[:min(len(failed.failures), m.RowsShown)] {
		row := showRow(failed.failures[i].row)
		row.reply = failed.failures[i].reply
		if len(m.Task.Labels) == 0 { // the right label says it all
			row.feedback = failed.failures[i].feedback
		}
		if len(row.wanted) >= quoteBytes && strings.Contains(row.feedback, row.wanted) {
			row.wanted = ""
		}
		rows = append(rows, row)
	}
	return rows
}

// explain tells the user what held a search back: a base prompt that never failed, or its mutator.
func (m *mutator) explain(bases ...*member) {
	replies, failures := 0, 0
	for _, base := range bases {
		replies, failures = replies+base.replies, failures+len(base.failures)
	}
	if replies > 0 && failures == 0 {
		m.Note("The base prompt was right in all %d replies to training rows, so there was no failure to learn from.", replies)
	}
	switch t := m.total; {
	case 2*t.tooLong > t.asked:
		m.Note("%d of the mutator's %d texts ran past tip_tokens, %d, and were dropped; raise it or use a larger mutator.", t.tooLong, t.asked, m.TipTokens)
	case 2*(t.tooLong+t.unfit) > t.asked:
		m.Note("%d of the mutator's %d texts were unfit to try; a larger mutator may do better.", t.tooLong+t.unfit, t.asked)
	}
}
