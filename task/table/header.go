package table

import (
	"slices"
	"strconv"
	"strings"
)

const (
	maxTitleRows      = 20     // the header is among this many rows
	maxLoneTitleRows  = 2      // above the header of a lone column, where a title looks just like data
	minRowsUnderTitle = 10     // that tell a title from a row with a gap, where there is no header
	maxComparedRows   = 20_000 // in which a row's cells are looked for
	maxNameWords      = 3      // in a column name that is not a likely one
)

// takeHeader sets the columns, and removes the header and any title or totals from the rows.
func (t *Table) takeHeader(hints Hints) {
	defer t.dropTotal()
	at := t.findHeader(hints)
	if at < 0 {
		width, _ := commonWidth(t.Rows)
		t.Columns = make([]Column, width)
		t.dropTitle()
		return
	}
	header := t.Rows[at]
	for _, name := range withoutEmptyEnd(header.Cells) {
		t.Columns = append(t.Columns, Column{Name: Trim(name)})
	}
	if at > 0 {
		t.notef("%s %d is the header; what is above it was skipped as a title", t.Unit, header.Line)
	}
	t.Rows = t.Rows[at+1:]
	before := len(t.Rows)
	t.Rows = slices.DeleteFunc(t.Rows, func(row Row) bool { return sameCells(row, header) })
	if repeats := before - len(t.Rows); repeats > 0 {
		t.notef("repeats of the header were skipped (%d)", repeats)
	}
}

// findHeader returns the header's place in the rows, or -1. It comes before any row that looks like
// data, and is the row with the most likely names, or else the first with several cells if they
// could all be names.
func (t *Table) findHeader(hints Hints) int {
	header, mostNames, first := -1, 0, true
	width, _ := commonWidth(t.Rows)
	for i, row := range t.Rows[:min(len(t.Rows), maxTitleRows)] {
		if width == 1 && i > maxLoneTitleRows {
			break
		}
		if filled(row.Cells) < min(2, width) {
			continue
		}
		names := matches(row, hints.Names)
		if names == 0 && matches(row, hints.Values) > 0 || names < 2 && t.sharesValue(row) {
			break
		}
		if names > mostNames || first && width > 1 && every(row.Cells, couldBeName) {
			header, mostNames = i, names
		}
		first = false
	}
	return header
}

// matches counts the cells that are one of the words.
func matches(row Row, words []string) int {
	count := 0
	for _, cell := range row.Cells {
		key := NameKey(cell)
		if key != "" && slices.ContainsFunc(words, func(name string) bool { return NameKey(name) == key }) {
			count++
		}
	}
	return count
}

// sharesValue reports that a different row has one of this row's cells, as happens with labels and
// not with column names.
func (t *Table) sharesValue(row Row) bool {
	return slices.ContainsFunc(t.Rows[:min(len(t.Rows), maxComparedRows)], func(other Row) bool {
		for i := range min(len(row.Cells), len(other.Cells)) {
			if row.Cells[i] != "" && strings.EqualFold(row.Cells[i], other.Cells[i]) {
				return !sameCells(row, other)
			}
		}
		return false
	})
}

func couldBeName(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err != nil && len(strings.Fields(cell)) <= maxNameWords
}

func sameCells(a, b Row) bool {
	return slices.EqualFunc(withoutEmptyEnd(a.Cells), withoutEmptyEnd(b.Cells), strings.EqualFold)
}

func withoutEmptyEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
