package study

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"tipster/report"
)

// Table is a study's results as text: a header, then a line for each base prompt and reported figure.
type Table struct {
	Lines  [][]string     `json:"lines"`
	Notes  []string       `json:"notes"`
	Finals []report.Final `json:"final_tests,omitempty"`
}

const (
	baseLine   = "base prompt"
	gainMark   = "*"
	unmeasured = "-"
)

// line is one figure of some cells.
type line struct {
	name, figure string
	cells        []*Cell
}

// block is the columns of one task.
type block struct {
	task    *Task
	columns []string
	rows    string // how many were tested, as 300 or 120-300
}

func (b block) uneven() bool { return strings.Contains(b.rows, "-") }

// Table sums up the cells as they stand. Check must have passed.
func (p *Plan) Table() Table {
	var blocks []block
	for _, t := range p.study.Tasks {
		if cells := onTask(p.Cells, t); len(cells) > 0 {
			b := block{t, t.columns, testRows(cells)}
			if len(b.columns) == 0 {
				b.columns = []string{cells[0].Config.Task.Metric.Name}
			}
			blocks = append(blocks, b)
		}
	}
	table := Table{Lines: [][]string{header(blocks)}, Notes: p.notes(blocks), Finals: p.Finals()}
	for _, l := range p.lines() {
		table.Lines = append(table.Lines, l.texts(blocks))
	}
	return table
}

func header(blocks []block) []string {
	texts := []string{"row"}
	for _, b := range blocks {
		for _, column := range b.columns {
			texts = append(texts, b.task.Name+" "+column)
		}
		if b.uneven() {
			texts = append(texts, "n")
		}
	}
	if len(blocks) > 1 {
		texts = append(texts, "average")
	}
	return texts
}

// lines starts with the base prompt. A row that measures it in another way, as with another student,
// comes after a base line of its own.
func (p *Plan) lines() []line {
	lines := []line{{name: baseLine, figure: base}}
	for _, row := range p.study.Rows {
		cells := where(p.Cells, func(c *Cell) bool { return c.Row == row })
		if len(cells) == 0 {
			continue
		}
		own := line{name: baseLine + " for " + row.Name, figure: base}
		for _, c := range cells {
			all, key := onTask(p.Cells, c.Task), c.baseKey()
			switch alike := where(all, func(other *Cell) bool { return other.baseKey() == key }); c {
			case all[0]:
				lines[0].cells = append(lines[0].cells, largestTests(alike)...)
			case alike[0]:
				own.cells = append(own.cells, largestTests(alike)...)
			}
		}
		if len(own.cells) > 0 {
			lines = append(lines, own)
		}
		for _, figure := range row.report {
			suffix := map[string]string{sampled: ", sampled", singleBest: ", single best (not deployable)"}[figure]
			lines = append(lines, line{row.Name + suffix, figure, cells})
		}
	}
	return lines
}

// largestTests gives, for each seed, the finished cell that was tested on the most rows.
func largestTests(cells []*Cell) (largest []*Cell) {
	for _, c := range where(cells, isFinished) {
		if at := slices.IndexFunc(largest, func(other *Cell) bool { return other.Config.Seed == c.Config.Seed }); at < 0 {
			largest = append(largest, c)
		} else if c.Result.N > largest[at].Result.N {
			largest[at] = c
		}
	}
	return largest
}

func (l line) texts(blocks []block) []string {
	texts := []string{l.name}
	var firsts []float64 // of each task whose cells are all finished
	for _, b := range blocks {
		cells := onTask(l.cells, b.task)
		for i, column := range b.columns {
			text, mean, whole := l.sumUp(cells, column)
			if i == 0 && whole {
				firsts = append(firsts, mean)
				if l.figure == learned && len(where(cells, (*Cell).gained)) == len(cells) {
					text += " " + gainMark
				}
			}
			texts = append(texts, text)
		}
		if b.uneven() {
			texts = append(texts, testRows(cells))
		}
	}
	switch {
	case len(blocks) == 1:
		return texts
	case len(firsts) < len(blocks):
		return append(texts, "")
	}
	return append(texts, fmt.Sprintf("%.3f", stat.Mean(firsts, nil)))
}

// sumUp gives the mean and SD over seeds or, for the sampled prompts of one seed, over those.
func (l line) sumUp(cells []*Cell, column string) (text string, mean float64, whole bool) {
	var means, spread []float64
	for _, c := range where(cells, isFinished) {
		if values := c.values(l.figure, column); len(values) > 0 {
			means, spread = append(means, stat.Mean(values, nil)), values
		}
	}
	failed := len(where(cells, func(c *Cell) bool { return c.Result == nil && c.Err != nil }))
	switch {
	case len(cells) == 0:
		return "", 0, false
	case len(means) == 0 && failed > 0:
		return Failed, 0, false
	case len(means) == 0 && !slices.ContainsFunc(cells, isFinished):
		return NotRun, 0, false
	case len(means) == 0:
		return unmeasured, 0, false
	case len(cells) > 1:
		spread = means
	}
	mean = stat.Mean(means, nil)
	if text = fmt.Sprintf("%.3f", mean); len(spread) > 1 {
		text += fmt.Sprintf(" ± %.3f", stat.StdDev(spread, nil))
	}
	if failed > 0 {
		text += fmt.Sprintf(" (%d of %d seeds failed)", failed, len(cells))
	}
	if len(means)+failed < len(cells) {
		text += fmt.Sprintf(" (%d of %d seeds)", len(means), len(cells))
	}
	return text, mean, len(means) == len(cells)
}

func testRows(cells []*Cell) string {
	var rows []int
	for _, c := range where(cells, isFinished) {
		rows = append(rows, c.Result.N)
	}
	switch {
	case len(rows) == 0:
		return ""
	case slices.Min(rows) == slices.Max(rows):
		return fmt.Sprint(rows[0])
	}
	return fmt.Sprintf("%d-%d", slices.Min(rows), slices.Max(rows))
}

func isFinished(c *Cell) bool { return c.Result != nil }

func onTask(cells []*Cell, t *Task) []*Cell {
	return where(cells, func(c *Cell) bool { return c.Task == t })
}

func where(cells []*Cell, keep func(*Cell) bool) []*Cell {
	return slices.DeleteFunc(slices.Clone(cells), func(c *Cell) bool { return !keep(c) })
}
