package table

import (
	"slices"
	"strings"
)

func (t *Table) readDelimited(text string, hints Hints) error {
	between := findSeparator(text, hints)
	if err := t.checkResaved(text, between.separator, hints); err != nil {
		return err
	}
	if hints.OneColumn && !between.makesTable(extension(t.Path)) {
		return t.readInputs(text, hints)
	}
	if err := t.addRecords(text, between.symbol, hints); err != nil || len(t.Rows) == 0 {
		return err
	}
	t.semicolons = between.symbol == ';'
	t.takeHeader(hints)
	if err := t.checkWidths(between.separator); err != nil {
		return err
	}
	return t.checkJoinedRows(between.separator)
}

func (t *Table) addRecords(text string, separator rune, hints Hints) error {
	t.Rows = make([]Row, 0, mostRows(text))
	for row, err := range records(text, separator, hints.Verbatim) {
		if err != nil {
			return t.Errorf(row.Line, "%v", err)
		}
		if err := t.add(row, hints); err != nil {
			return err
		}
	}
	return nil
}

// readInputs reads a file of one column. Only a CSV, by its name or its header, has quoting.
func (t *Table) readInputs(text string, hints Hints) error {
	first, _, _ := strings.Cut(Trim(text), "\n")
	kind := extension(t.Path)
	if kind == ".csv" || kind == ".tsv" || kind != ".txt" && matches(Row{Cells: []string{strings.Trim(first, `"`)}}, hints.Names) > 0 {
		// U+FFFF is no character, so it stands for no separator.
		if err := t.addRecords(text, '\uffff', hints); err != nil || len(t.Rows) == 0 {
			return err
		}
		if t.takeHeader(hints); !t.HasHeader() {
			t.notef("no header or separator was found, so each row is one input, the first too")
		}
		return t.checkWidths(separator{name: "U+FFFF"})
	}
	t.Columns = make([]Column, 1)
	return t.addLines(text, hints)
}

func (t *Table) addLines(text string, hints Hints) error {
	t.Rows = make([]Row, 0, mostRows(text))
	number := 0
	for line := range strings.SplitSeq(text, "\n") {
		number++
		if err := t.add(Row{Line: number, Cells: []string{line}}, hints); err != nil {
			return err
		}
	}
	return nil
}

// checkResaved finds a file of commas that a spreadsheet took for one of semicolons and saved again:
// it padded the lines with semicolons, and quoted those that had quotes.
func (t *Table) checkResaved(text string, between separator, hints Hints) error {
	header, _, _ := strings.Cut(text, "\n")
	names := Row{Cells: strings.Split(strings.TrimRight(header, ";"), ",")}
	padded := strings.HasSuffix(header, ";;") || strings.HasSuffix(header, ";") && matches(names, hints.Names) >= 2
	if between.symbol != ',' || !padded || len(names.Cells) < 2 || !every(names.Cells, couldBeName) {
		return nil
	}
	line := 1
	for row, err := range records(text, ',', false) {
		if err != nil {
			line = row.Line
			break
		}
	}
	return t.Errorf(line, "the fields and their quotes are broken: the header has commas between names but semicolons after them, "+
		"as when a spreadsheet opens a CSV with the wrong separator and saves it again; use the original file")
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
