package table

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// readJSONLines makes a column of every key. A key that is missing or null is an empty cell.
func (t *Table) readJSONLines(text string) error {
	positions := map[string]int{}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if line = trim(line); line == "" {
			continue
		}
		if line[0] != '{' {
			return t.Errorf(number, "this is not a JSON object; JSON Lines has one {...} on each line, with no list around them")
		}
		var object map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &object); err != nil {
			return t.Errorf(number, "the JSON is broken (%v); each line must be one whole object", err)
		}
		cells := make([]string, len(t.Columns))
		for _, key := range slices.Sorted(maps.Keys(object)) {
			position, known := positions[key]
			if !known {
				position = len(t.Columns)
				positions[key] = position
				t.Columns = append(t.Columns, Column{Name: trim(key)})
				cells = append(cells, "")
			}
			value := object[key]
			cells[position] = jsonText(value)
			t.Columns[position].Nested = t.Columns[position].Nested || value[0] == '[' || value[0] == '{'
		}
		if err := t.add(Row{Line: number, Cells: cells}); err != nil {
			return err
		}
	}
	for i, row := range t.Rows {
		t.Rows[i].Cells = append(t.Rows[i].Cells, make([]string, len(t.Columns)-len(row.Cells))...)
	}
	return nil
}

// jsonText is a string's content, nothing for null, and any other value as it was written.
func jsonText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
