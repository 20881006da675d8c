package study

import (
	"fmt"
	"slices"

	"tipster/eval"
	"tipster/report"
)

// contestant is a line of a final test: the cells of a row, or the base prompt.
type contestant struct {
	name      string
	published map[string]float64
	cells     []*Cell
	base      bool
}

// Finals sums up the final tests as they stand. Check must have passed.
func (p *Plan) Finals() (finals []report.Final) {
	for _, t := range p.study.Tasks {
		cells := onTask(p.Cells, t)
		if len(cells) == 0 {
			continue
		}
		var contestants []contestant
		reference := baseLine
		if t.reference == nil {
			contestants = []contestant{{name: baseLine, cells: cells[:1], base: true}}
		} else {
			reference = t.reference.Name
		}
		for _, row := range p.study.Rows {
			if own := where(cells, func(c *Cell) bool { return c.Row == row }); len(own) > 0 {
				contestants = append(contestants, contestant{name: row.Name, published: row.published, cells: own})
			}
		}
		for at := range cells[0].finals {
			finals = append(finals, sumUpFinal(cells[0], at, contestants, slices.IndexFunc(contestants, func(c contestant) bool { return c.name == reference })))
		}
	}
	return finals
}

// sumUpFinal pairs each line with that at reference, which is -1 if the plan leaves it out.
func sumUpFinal(first *Cell, at int, contestants []contestant, reference int) report.Final {
	f, metric := first.finals[at], first.Config.Task.Metric
	final := report.Final{Task: first.Task.Name, Split: f.split, Rows: len(f.rows), LeftOut: f.leftOut, Samples: first.samples(f), Metric: metric.Name}
	groups := report.Groups(f.rows)
	for _, g := range groups {
		final.Groups = append(final.Groups, report.FinalGroup{By: g.By, Name: g.Name, Rows: len(g.Rows)})
	}
	var against eval.Sheet
	if reference >= 0 {
		final.Reference, against = contestants[reference].name, pooled(contestants[reference].sheets(at))
	}
	for i, c := range contestants {
		sheets := c.sheets(at)
		line := report.FinalLine{Name: c.name, Seeds: len(sheets), Status: c.status(len(sheets))}
		if f.split == testSplit {
			line.Published = c.published
		}
		if len(sheets) > 0 {
			sheet := pooled(sheets)
			measure := func(sheet, against eval.Sheet) report.Standing {
				return report.Standing{Estimate: sheet.Estimate(metric), Gain: gainOver(sheet, against, i == reference, first)}
			}
			line.Standing, line.PassAt = new(measure(sheet, against)), meanPassAt(sheets, first)
			for _, g := range groups {
				part := against
				if against.Rows() > 0 {
					part = g.Of(against)
				}
				line.Groups = append(line.Groups, measure(g.Of(sheet), part))
			}
		}
		final.Lines = append(final.Lines, line)
	}
	return final
}

// gainOver is 0 for certain where the replies are the reference's own, as when the base prompt was kept.
func gainOver(sheet, reference eval.Sheet, isReference bool, c *Cell) *eval.Estimate {
	switch {
	case isReference || reference.Rows() == 0:
		return nil
	case &sheet.Outcomes[0][0] == &reference.Outcomes[0][0]:
		return &eval.Estimate{}
	}
	return new(sheet.GainOver(reference, c.Config.Task.Metric))
}

// sheets has one for each seed that has finished the test.
func (c contestant) sheets(at int) (sheets []eval.Sheet) {
	for _, cell := range c.cells {
		e, samples := cell.entrant, cell.samples(cell.finals[at])
		if c.base {
			e = cell.baseEntrant
		}
		if e != nil && e.replies[at].missing(samples) == 0 {
			sheets = append(sheets, e.replies[at].sheet(samples))
		}
	}
	return sheets
}

func (c contestant) status(tested int) string {
	switch {
	case tested == len(c.cells):
		return ""
	case tested > 0:
		return fmt.Sprintf("%d of %d seeds", tested, len(c.cells))
	case slices.ContainsFunc(c.cells, func(c *Cell) bool { return c.Err != nil }):
		return Failed
	}
	return NotRun
}

// pooled puts the seeds' replies to each row together, so that an interval is over the rows.
func pooled(sheets []eval.Sheet) (all eval.Sheet) {
	if len(sheets) == 0 {
		return all
	}
	if !slices.ContainsFunc(sheets, func(s eval.Sheet) bool { return &s.Outcomes[0][0] != &sheets[0].Outcomes[0][0] }) {
		return sheets[0]
	}
	all = eval.Sheet{Examples: sheets[0].Examples, Outcomes: make([][]eval.Outcome, sheets[0].Rows())}
	for _, sheet := range sheets {
		for i, outcomes := range sheet.Outcomes {
			all.Outcomes[i] = append(all.Outcomes[i], outcomes...)
		}
	}
	return all
}

// meanPassAt is over the seeds: pooled replies would give the pass@k of a mixture of their prompts.
func meanPassAt(sheets []eval.Sheet, c *Cell) map[int]float64 {
	means, t := map[int]float64{}, c.Config.Task
	for _, sheet := range sheets {
		passAt := sheet.Summarize(t.Verifier, t.Metric).PassAt
		if passAt == nil {
			return nil
		}
		for k, value := range passAt {
			means[k] += value / float64(len(sheets))
		}
	}
	return means
}
