package task

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"tipster/task/table"
	"tipster/verifier"
)

// readPairs makes an example of each row's input and target, as text.
func (l *loader) readPairs(split int, file *table.Table) error {
	lay, err := l.chooseColumns(file)
	if err != nil {
		return err
	}
	if l.inputsOnly {
		lay.target = noColumn
	}
	l.Notes = append(l.Notes, lay.describe(file))
	if l.spec.Input == "" && l.partialInput == nil {
		l.partialInput = lay.checkContext(file)
	}
	examples := make([]Example, len(file.Rows))
	chats := chatReader{layout: lay, systems: map[int]string{}}
	for i, row := range file.Rows {
		c := lay.read(file, row)
		if lay.chat {
			if err := chats.read(&c, row); err != nil {
				return file.Errorf(row.Line, "%v", err)
			}
		}
		switch {
		case c.Input == "":
			return file.Errorf(row.Line, "the input (column %s) is empty; fill it in or remove the row", describeColumns(file, lay.input.columns...))
		case c.Target == "" && l.needsTarget():
			return file.Errorf(row.Line, "the target (column %s) is empty; fill it in or remove the row", describeColumns(file, lay.target))
		}
		if kind := l.kindName(); kind == "exec" || kind == verifier.CustomKind {
			c.Fields = RowObject(file, row, noColumn)
		}
		examples[i] = NewExample(c)
		lay.fill(&examples[i], file, row)
	}
	l.given[split], l.systems[split] = examples, chats.systems
	l.Notes = append(l.Notes, chats.notes(file)...)
	if lay.target == noColumn {
		return nil
	}
	l.unclearPoints = cmp.Or(l.unclearPoints, file.CheckPoints(lay.target))
	l.targetName = cmp.Or(l.targetName, table.NameKey(file.Columns[lay.target].Name))
	if l.possibleHeader == nil && !file.HasHeader() && len(l.spec.Labels) == 0 && onlyFirstIsLone(examples) {
		l.possibleHeader = &examples[0]
	}
	return l.nameTargets(split, file.Columns[lay.target])
}

// read leaves a list of references in Target as JSON, until it is known what the verifier wants.
func (lay layout) read(file *table.Table, row table.Row) verifier.Case {
	c := verifier.Case{Input: lay.input.fill(row.Cells)}
	if lay.target == noColumn {
		return c
	}
	c.Target = row.Cells[lay.target]
	switch column := file.Columns[lay.target]; {
	case column.Chat && c.Target != "":
		c.Target = lastReply(c.Target)
	case column.Nested:
		c.References = References(c.Target)
	}
	return c
}

// References reads a JSON list of strings or numbers, less the empty ones. For anything else it is nil.
func References(cell string) []string {
	var items []json.RawMessage
	if !strings.HasPrefix(cell, "[") || json.Unmarshal([]byte(cell), &items) != nil {
		return nil
	}
	texts := make([]string, 0, len(items))
	for _, item := range items {
		text := string(item)
		if !isNumber(text) && json.Unmarshal(item, &text) != nil {
			return nil
		}
		if text = strings.TrimSpace(text); text != "" && string(item) != "null" {
			texts = append(texts, text)
		}
	}
	return texts
}

// RowObject writes a row as a JSON object, less one column. A column with no name goes by its position.
func RowObject(file *table.Table, row table.Row, except int) string {
	fields := make(map[string]json.RawMessage, len(row.Cells))
	for i, cell := range row.Cells {
		value := []byte(cell)
		if !file.RawJSON && (!file.Columns[i].Nested || !isJSONValue(cell)) {
			value, _ = json.Marshal(cell) // a string always can be
		}
		if len(value) > 0 && i != except {
			fields[cmp.Or(file.Columns[i].Name, strconv.Itoa(i+1))] = value
		}
	}
	object, _ := json.Marshal(fields) // every value is valid
	return string(object)
}

// isJSONValue reports that text is a JSON object or list.
func isJSONValue(text string) bool {
	return (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Valid([]byte(text))
}

func (lay layout) describe(file *table.Table) string {
	note := fmt.Sprintf("%s: %d rows; input from column %s", file.Path, len(file.Rows), describeColumns(file, lay.input.columns...))
	switch {
	case lay.chat && lay.target == lay.input.columns[0]:
		note += ", target from its last assistant turn"
	case lay.target != noColumn:
		note += ", target from column " + describeColumns(file, lay.target)
	}
	if unused := without(without(allColumns(file), lay.target, lay.group, lay.reasoning), lay.input.columns...); len(unused) > 0 {
		note += "; not used: " + describeColumns(file, unused...)
	}
	if !file.HasHeader() {
		note += "; no header"
	}
	return note
}
