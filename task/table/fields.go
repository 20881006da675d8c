package table

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// An object past these bounds is a lookup table and not a record, so it stays one cell.
const (
	maxObjectFields = 100
	maxObjectDepth  = 8
)

// field is a column of raw JSON values, as JSON and Parquet are first read.
type field struct {
	name   string
	values []string // "" where the field is missing, and may end early
}

// objects gathers the fields of JSON objects.
type objects struct {
	fields    []field
	lines     []int
	positions map[string]int
}

func newObjects(expected int) *objects {
	return &objects{lines: make([]int, 0, expected), positions: map[string]int{}}
}

// add takes a valid object, or anything else as one with no fields. It stops once there are more than
// limit fields.
func (o *objects) add(line int, object string, limit int) {
	const roomyFields = 16 // that get room for every row at once
	row, known := len(o.lines), len(o.fields)
	o.lines = append(o.lines, line)
	if !strings.HasPrefix(object, "{") {
		return
	}
	gjson.Parse(object).ForEachRaw(func(name, value string) bool {
		position, ok := o.positions[name]
		if !ok {
			position = len(o.fields)
			o.positions[name], o.fields = position, append(o.fields, field{name: name})
			if position < roomyFields {
				o.fields[position].values = make([]string, 0, cap(o.lines))
			}
		}
		values := o.fields[position].values
		if len(values) <= row {
			values = append(values, make([]string, row+1-len(values))...)
		}
		values[row], o.fields[position].values = value, values
		return len(o.fields) <= limit
	})
	added := o.fields[known:]
	slices.SortFunc(added, byName)
	for i, f := range added {
		o.positions[f.name] = known + i
	}
}

// byName orders the columns of JSON, in which the order of keys means nothing.
func byName(a, b field) int { return strings.Compare(a.name, b.name) }

func (t *Table) addObject(o *objects, line int, object string) error {
	o.add(line, object, MaxColumns)
	return t.checkSize(line, len(o.lines), len(o.fields))
}

// flatten appends a field for each one inside the objects of parent, as far as room allows.
func flatten(fields []field, parent field, depth, room int) []field {
	if depth > maxObjectDepth || !slices.ContainsFunc(parent.values, func(value string) bool { return strings.HasPrefix(value, "{") }) {
		return fields
	}
	inner, limit := newObjects(len(parent.values)), min(maxObjectFields, room-len(fields))
	for _, value := range parent.values {
		if inner.add(0, value, limit); len(inner.fields) > limit {
			return fields
		}
	}
	for i, child := range inner.fields {
		inner.fields[i].name = parent.name + "." + Trim(child.name)
	}
	fields = append(fields, inner.fields...)
	for _, child := range inner.fields {
		fields = flatten(fields, child, depth+1, room)
	}
	return fields
}

// setFields makes the columns and rows. The fields of objects come after the file's own.
func (t *Table) setFields(fields []field, lines []int, hints Hints) error {
	if err := t.checkSize(0, len(lines), len(fields)); err != nil || len(fields) == 0 || len(lines) == 0 {
		return err
	}
	for _, parent := range fields {
		fields = flatten(fields, parent, 1, min(MaxColumns, MaxCells/len(lines)))
	}
	t.RawJSON = hints.Verbatim
	width := len(fields)
	cells := make([]string, len(lines)*width)
	for position, f := range fields {
		column := Column{Name: Trim(f.name), Nested: slices.ContainsFunc(f.values, isNested)}
		column.Chat = column.Nested && t.findChats(f, lines, hints)
		t.Columns = append(t.Columns, column)
		for row, value := range f.values {
			if !hints.Verbatim {
				value = JSONText(value)
			}
			cells[row*width+position] = value
		}
		fields[position].values = nil
	}
	t.Rows = make([]Row, 0, len(lines))
	for row, line := range lines {
		if err := t.add(Row{Line: line, Cells: slices.Clip(cells[row*width : (row+1)*width])}, hints); err != nil {
			return err
		}
	}
	return nil
}

func isNested(value string) bool {
	return value != "" && (value[0] == '[' || value[0] == '{')
}

// appendQuoted writes text as a JSON string. Unlike the libraries it leaves <, > and & alone, since a
// nested cell may be shown to a model as it is.
func appendQuoted(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out, start = append(out, text[start:i]...), i+1
		if short := strings.IndexByte("\"\\\n\r\t", c); short >= 0 {
			out = append(out, '\\', `"\nrt`[short])
		} else {
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(out, text[start:]...), '"')
}
