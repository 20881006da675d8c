// Package table reads CSV, TSV and JSON Lines, as people save them, into rows of text.
//
// A file is UTF-8, or UTF-16 with a byte-order mark, with any line ending. Cells lose the space
// around them, and empty rows are skipped. Any other row is either returned, mentioned in Notes or
// an error that names its line.
package table

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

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
	Unit    string // what Row.Line counts: "row" in Parquet and workbooks, otherwise "line"
	SHA256  string
	Columns []Column
	Rows    []Row // at least one, each with a cell for every column
	Notes   []string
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

// Error is a fault in a file.
type Error struct {
	Path  string
	Line  int // 0 if the fault is the whole file's
	Cause string
	Unit  string // as in Table; if empty, the path's extension decides
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Path + ": " + e.Cause
	}
	return where(e.Path, e.Unit, e.Line) + ": " + e.Cause
}

// Where is "PATH, line N", or "PATH, row N" for a Parquet file or a workbook.
func Where(path string, line int) string {
	return where(path, "", line)
}

func where(path, unit string, line int) string {
	if unit == "" {
		unit = "line"
		if slices.Contains([]string{".parquet", ".pq", ".xlsx", ".xlsm"}, strings.ToLower(filepath.Ext(path))) {
			unit = "row"
		}
	}
	return fmt.Sprintf("%s, %s %d", path, unit, line)
}

// Errorf returns an *Error about a line of the table's file, or with line 0 about all of it.
func (t *Table) Errorf(line int, format string, args ...any) error {
	return &Error{Path: t.Path, Line: line, Cause: fmt.Sprintf(format, args...), Unit: t.Unit}
}

// Hints help to tell a header from a title or from a row of data.
type Hints struct {
	Names  []string // that columns are likely to have
	Values []string // that rows are likely to hold

	// OneColumn accepts a file of inputs alone. A .txt, or a file with no consistent separator, is
	// then one input a line.
	OneColumn bool

	// Verbatim keeps cells as they are: untrimmed and past MaxCellBytes. The cells of a JSON file hold
	// raw JSON values, such as `"text"`, `[1]` or `null`, and are empty only where the field is missing.
	Verbatim bool
}

// Read loads a file.
func Read(path string, hints Hints) (*Table, error) {
	content, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, content, hints)
}

// Parse is Read for a file that is already in memory.
func Parse(path string, content []byte, hints Hints) (*Table, error) {
	t := &Table{Path: path, Unit: "line", SHA256: checksum(content)}
	text, err := t.decode(content)
	if err != nil {
		return nil, err
	}
	if isJSON(path, text) {
		err = t.readJSONLines(text)
	} else {
		err = t.readDelimited(text, hints)
	}
	if err != nil {
		return nil, err
	}
	if len(t.Rows) == 0 {
		return nil, t.Errorf(0, "the file has no rows of data")
	}
	return t, nil
}

func isJSON(path, text string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return slices.Contains([]string{".jsonl", ".ndjson", ".json"}, extension) ||
		strings.HasPrefix(strings.TrimSpace(text), `{"`) && extension != ".csv" && extension != ".tsv"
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
func (t *Table) add(row Row) error {
	for _, cell := range row.Cells {
		if len(cell) > MaxCellBytes {
			return t.Errorf(row.Line, "a cell is longer than the limit of %d MiB", MaxCellBytes>>20)
		}
	}
	trimAll(row.Cells)
	if filled(row.Cells) > 0 {
		t.Rows = append(t.Rows, row)
	}
	return t.checkSize(row.Line, len(row.Cells))
}

func (t *Table) checkSize(line, columns int) error {
	switch {
	case columns > MaxColumns:
		return t.Errorf(line, "there are more columns than the limit of %d", MaxColumns)
	case len(t.Rows) > MaxRows:
		return t.Errorf(line, "there are more rows than the limit of %d; give a sample of the file", MaxRows)
	case len(t.Rows)*columns > MaxCells:
		return t.Errorf(line, "there are more cells than the limit of %d; remove the columns that are not needed", MaxCells)
	}
	return nil
}

// trim also removes the invisible marks that pasting and joining files leave behind.
func trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

func trimAll(cells []string) {
	for i, cell := range cells {
		cells[i] = trim(cell)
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
