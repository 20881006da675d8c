package table

import (
	"regexp"
	"slices"
	"strings"
)

var (
	totalWord   = regexp.MustCompile(`(?i)^((grand )?totals?|sum|summe|gesamt):?$`)
	figure      = regexp.MustCompile(`^\PL*$`)
	pointGroups = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)
)

// dropTotal removes a last row that sums up the others: a word that no other row has there, then figures.
func (t *Table) dropTotal() {
	last := len(t.Rows) - 1
	for last > 0 && filled(t.Rows[last].Cells) == 0 { // as Hints.Verbatim keeps
		last--
	}
	if last < 2 || len(t.Columns) < 2 {
		return
	}
	row := t.Rows[last]
	at := slices.IndexFunc(row.Cells, func(cell string) bool { return cell != "" })
	if at < 0 || !totalWord.MatchString(Trim(row.Cells[at])) || !every(row.Cells[at+1:], figure.MatchString) ||
		slices.ContainsFunc(t.Rows[:last], func(other Row) bool {
			return at < len(other.Cells) && strings.EqualFold(other.Cells[at], row.Cells[at])
		}) {
		return
	}
	t.notef("%s %d, %q, was skipped as a row of totals", t.Unit, row.Line, row.Cells[at])
	t.Rows = t.Rows[:last]
}

// dropTitle removes the rows of one cell that open a sheet with no header, if no later row is like them.
func (t *Table) dropTitle() {
	isLone := func(row Row) bool { return filled(row.Cells) < 2 }
	titles := slices.IndexFunc(t.Rows, func(row Row) bool { return !isLone(row) || len(row.Cells) == 1 }) // unpadded, it may be half a row
	if titles < 1 || titles > maxLoneTitleRows || len(t.Rows) < minRowsUnderTitle+titles || slices.ContainsFunc(t.Rows[titles:], isLone) {
		return
	}
	for _, row := range t.Rows[:titles] {
		t.notef("%s %d, %.60q, has one cell where the others have several, and was skipped as a title", t.Unit, row.Line, strings.Join(row.Cells, ""))
	}
	t.Rows = t.Rows[titles:]
}

// CheckPoints refuses a column of numbers in which every point may mark thousands, as it does where
// spreadsheets save with semicolons.
func (t *Table) CheckPoints(column int) (err error) {
	if !t.semicolons {
		return nil
	}
	for _, row := range t.Rows {
		switch cell := Trim(row.Cells[column]); {
		case !strings.Contains(cell, "."):
		case !pointGroups.MatchString(cell):
			return nil
		case err == nil:
			err = t.Errorf(row.Line, "in a file with semicolons, the point in %s may mark thousands or decimals; write it as %s or as %[1]s0", cell, strings.Replace(cell, ".", "", 1))
		}
	}
	return err
}
