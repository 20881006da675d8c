// Package table reads data files, as people save them, into rows of text: CSV and the like, JSON, JSON
// Lines, aligned line files, any of these packed by gzip or zstd, Parquet and .xlsx.
//
// Text is UTF-8, or UTF-16 with a byte-order mark, with any line ending. Cells lose the space
// around them, and empty rows are skipped. Any other row is either returned, mentioned in Notes or
// an error that names its line.
package table

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Size limits. Input past them is refused.
const (
	MaxFileBytes = 512 << 20
	MaxRows      = 2_000_000
	MaxColumns   = 1000
	MaxLineBytes = 8 << 20
	MaxCellBytes = 1 << 20
	MaxCells     = 50_000_000
)

// Table is the content of one file.
type Table struct {
	Path    string
	Unit    string // what Row.Line counts: "row" in Parquet, workbooks and JSON documents, otherwise "line"
	SHA256  string
	Columns []Column
	Rows    []Row // at least one, each with a cell for every column
	Notes   []string
	RawJSON bool // cells hold raw JSON values; see Hints.Verbatim

	semicolons bool // separate the cells
}

// Column describes one cell of every row.
type Column struct {
	Name   string   // empty if the file has no header; a field of an object is "object.field"
	Nested bool     // some cell holds a JSON list or object, as JSON text
	Chat   bool     // Nested, and every cell that is not empty is a chat for ParseChat
	Labels []string // the names that a Parquet file gives to the cells 0, 1, ...
}

// Row is one record, and the line on which it starts.
type Row struct {
	Line  int
	Cells []string
}

// Hints say what the caller expects. Names and Values help to tell a header from a title or from data.
type Hints struct {
	Names  []string // that columns are likely to have
	Values []string // that rows are likely to hold

	// OneColumn accepts a file of inputs alone. A .txt, or a file with no consistent separator, is
	// then one input a line.
	OneColumn bool

	// Line is a benchmark's own form of a row. If the first line has it, its named groups are the columns.
	Line *regexp.Regexp

	// Verbatim keeps cells as they are: untrimmed, empty, or past MaxCellBytes and MaxLineBytes. The
	// cells of JSON and Parquet then hold raw JSON values, such as `"text"`, `[1]` or `null`, and are
	// empty only where the field is missing. Table.RawJSON says so.
	Verbatim bool
}

// HasHeader reports whether the columns have names.
func (t *Table) HasHeader() bool {
	return slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Name != "" })
}

// NameKey is equal for column names that differ only in case, spaces, hyphens and underscores.
func NameKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}

// add trims a row and keeps it, unless it is empty.
func (t *Table) add(row Row, hints Hints) error {
	if !hints.Verbatim {
		if slices.ContainsFunc(row.Cells, func(cell string) bool { return len(cell) > MaxCellBytes }) {
			return t.Errorf(row.Line, "a cell is longer than the limit of %d MiB", MaxCellBytes>>20)
		}
		trimAll(row.Cells)
	}
	hasText := slices.ContainsFunc(row.Cells, func(cell string) bool { return Trim(cell) != "" })
	if hasText || hints.Verbatim && (t.RawJSON || len(row.Cells) > 1) {
		t.Rows = append(t.Rows, row)
	}
	return t.checkSize(row.Line, len(t.Rows), len(row.Cells))
}

func (t *Table) checkSize(line, rows, columns int) error {
	switch {
	case columns > MaxColumns:
		return t.Errorf(line, "there are more columns than the limit of %d", MaxColumns)
	case rows > MaxRows:
		return t.Errorf(line, "there are more rows than the limit of %d; give a sample of the file", MaxRows)
	case rows*columns > MaxCells:
		return t.Errorf(line, "there are more cells than the limit of %d; remove the columns that are not needed", MaxCells)
	}
	return nil
}

// Trim removes the space around a cell, and the invisible marks that pasting and joining files leave behind.
func Trim(cell string) string {
	if last := len(cell) - 1; last >= 0 && min(cell[0], cell[last]) > ' ' && max(cell[0], cell[last]) < utf8.RuneSelf {
		return cell
	}
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

func trimAll(cells []string) {
	for i, cell := range cells {
		cells[i] = Trim(cell)
	}
}

func filled(cells []string) int {
	count := 0
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
}
