package table

import (
	"fmt"
	"slices"
	"strings"
)

// InMemory ends what stands for the path of rows that are in no file.
const InMemory = " (in memory)"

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

// Where is "PATH, line N", or "PATH, row N" for a Parquet file, a workbook or a .json.
func Where(path string, line int) string {
	return where(path, "", line)
}

func where(path, unit string, line int) string {
	if unit == "" {
		unit = "line"
		if strings.HasSuffix(path, InMemory) || slices.Contains([]string{".parquet", ".pq", ".xlsx", ".xlsm", ".json"}, extension(path)) {
			unit = "row"
		}
	}
	return fmt.Sprintf("%s, %s %d", path, unit, line)
}

// Errorf returns an *Error about a line of the table's file, or with line 0 about all of it.
func (t *Table) Errorf(line int, format string, args ...any) error {
	return &Error{Path: t.Path, Line: line, Cause: fmt.Sprintf(format, args...), Unit: t.Unit}
}

func (t *Table) notef(format string, args ...any) {
	t.Notes = append(t.Notes, t.Path+": "+fmt.Sprintf(format, args...))
}

// recoverDamage is deferred around libraries that may panic on a damaged file.
func (t *Table) recoverDamage(kind string, err *error) {
	if cause := recover(); cause != nil {
		*err = t.damaged(kind, fmt.Errorf("%v", cause))
	}
}

func (t *Table) damaged(kind string, cause error) error {
	return t.Errorf(0, "this %s file is damaged or cut short (%v); download or save it again", kind, cause)
}

func (t *Table) tooLarge() error {
	return t.Errorf(0, "the data, unpacked, is larger than the limit of %d MiB; give a sample of it", MaxFileBytes>>20)
}
