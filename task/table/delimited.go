package table

import (
	"slices"
	"strings"
)

// sampleRows is how many rows decide the separator.
const sampleRows = 200

type separator struct {
	symbol rune
	name   string
}

// separators are in order of preference.
var separators = []separator{{'\t', "tab"}, {',', "comma"}, {';', "semicolon"}, {'|', "bar"}}

func (t *Table) readDelimited(text string, hints Hints) error {
	between := findSeparator(text, hints)
	for row, err := range records(text, between.symbol) {
		if err != nil {
			return t.Errorf(row.Line, "%v", err)
		}
		if err := t.add(row); err != nil {
			return err
		}
	}
	if len(t.Rows) == 0 {
		return nil
	}
	t.takeHeader(hints)
	if err := t.checkWidths(between); err != nil {
		return err
	}
	return t.checkJoinedRows(between)
}

// findSeparator picks the one that cuts the first rows most evenly. A header that it cuts into
// likely names outweighs that, so that a file of broken rows is still reported as such.
func findSeparator(text string, hints Hints) separator {
	best, bestScore := separators[1], 0.0
	for _, candidate := range separators {
		var sample []Row
		for row, err := range records(text, candidate.symbol) {
			trimAll(row.Cells)
			if err == nil && filled(row.Cells) == 0 {
				continue
			}
			if filled(row.Cells) == 1 {
				row.Cells = nil // separators that part nothing are no evidence
			}
			if sample = append(sample, row); len(sample) == sampleRows {
				break
			}
		}
		width, count := commonWidth(sample)
		if width < 2 {
			continue
		}
		score := float64(count) / float64(len(sample))
		if slices.ContainsFunc(sample[:min(len(sample), maxTitleRows)], func(row Row) bool { return matches(row, hints.Names) >= 2 }) {
			score++
		}
		if score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

// commonWidth returns the most frequent number of cells among rows that have several, and how many
// rows have it. Where no row has several, the width is 1.
func commonWidth(rows []Row) (width, count int) {
	counts := map[int]int{}
	width = 1
	for _, row := range rows {
		if n := len(row.Cells); n > 1 {
			if counts[n]++; counts[n] > count {
				width, count = n, counts[n]
			}
		}
	}
	return width, count
}

// checkWidths gives every row one cell for each column. Empty cells past the last column are no fault.
func (t *Table) checkWidths(between separator) error {
	const mismatch = "expected %d fields separated by a %s, but found %d; "
	width := len(t.Columns)
	for i, row := range t.Rows {
		switch {
		case len(row.Cells) < width:
			return t.Errorf(row.Line, mismatch+"add what is missing, or put text of several lines in double quotes", width, between.name, len(row.Cells))
		case filled(row.Cells[width:]) > 0:
			return t.Errorf(row.Line, mismatch+"put text that has a %[2]s in double quotes", width, between.name, len(row.Cells))
		}
		t.Rows[i].Cells = row.Cells[:width]
	}
	return nil
}

// checkJoinedRows finds rows that became one cell because two stray quotes paired up, which is valid
// CSV. The sign is that every line break in the cell has another row's last or first cell beside it.
func (t *Table) checkJoinedRows(between separator) error {
	var firsts, lasts map[string]bool
	symbol := string(between.symbol)
	for _, row := range t.Rows {
		for column, cell := range row.Cells {
			if !strings.Contains(cell, "\n") || !strings.Contains(cell, symbol) {
				continue
			}
			if firsts == nil {
				firsts, lasts = t.values(0), t.values(len(t.Columns)-1)
			}
			lines := strings.Split(cell, "\n")
			ends := column < len(t.Columns)-1 && every(lines[:len(lines)-1], func(line string) bool {
				cut := strings.LastIndex(line, symbol)
				return cut >= 0 && lasts[line[cut+1:]]
			})
			starts := column > 0 && every(lines[1:], func(line string) bool {
				first, _, cut := strings.Cut(line, symbol)
				return cut && firsts[first]
			})
			if ends || starts {
				return t.Errorf(row.Line, "a quote opens here and takes in the rows up to line %d; close it, or use JSON Lines if that is really one text", row.Line+len(lines)-1)
			}
		}
	}
	return nil
}

// values is the set of a column's cells, without the empty one.
func (t *Table) values(column int) map[string]bool {
	values := map[string]bool{}
	for _, row := range t.Rows {
		values[row.Cells[column]] = true
	}
	delete(values, "")
	return values
}

func every(texts []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !holds(text) })
}
