package task

import (
	"slices"

	"tipster/task/table"
)

const noColumn = -1

// layout says which columns make an example.
type layout struct {
	input  template
	chat   bool // the input's one column holds chats
	target int  // the chat's own column, if the target is its last reply
	extras
}

// extras are the optional columns.
type extras struct{ group, reasoning int }

func (l *loader) findExtras(file *table.Table) (found extras, err error) {
	found = extras{noColumn, noColumn}
	if l.spec.Group != "" {
		if found.group, err = findColumn(file, l.spec.Group, "the setting group"); err != nil {
			return found, err
		}
	}
	// Held-out files need no worked solutions, as only training examples are shown.
	if name := l.spec.Reasoning; name != "" && (file.Path == l.spec.Data || len(columnsNamed(file, name)) > 0) {
		found.reasoning, err = findColumn(file, name, "the setting reasoning")
	}
	return found, err
}

// fill records where an example is from, and its optional cells.
func (x extras) fill(e *Example, file *table.Table, row table.Row) {
	e.File, e.Row = file.Path, row.Line
	if x.group != noColumn {
		e.Group = row.Cells[x.group]
	}
	if x.reasoning != noColumn {
		e.Reasoning = row.Cells[x.reasoning]
	}
}

// chooseColumns finds the input and the target, from the flags or else from the file.
func (l *loader) chooseColumns(file *table.Table) (lay layout, err error) {
	if lay.extras, err = l.findExtras(file); err != nil {
		return lay, err
	}
	if lay.input, err = l.statedInput(file); err != nil {
		return lay, err
	}
	lay.chat = len(lay.input.columns) == 1 && file.Columns[lay.input.columns[0]].Chat
	if len(file.Columns) < 2 && !lay.chat && l.needsTarget() {
		return lay, file.Errorf(0, "there is only one column; each row needs an input and a target, separated by a comma, a tab or a semicolon")
	}
	if lay.target, err = l.chooseTarget(file, lay); err != nil {
		return lay, err
	}
	answer := append(fieldsOf(file, lay.target), lay.target)
	if !lay.chat && len(without(lay.input.columns, answer...)) < len(lay.input.columns) {
		return lay, file.Errorf(0, "--input holds the target, column %s, so the student would be shown the answer", describeColumns(file, lay.target))
	}
	if lay.input.columns == nil {
		taken := slices.Concat(answer, []int{lay.group, lay.reasoning})
		column, err := inferInput(file, usableColumns(file, 1, taken...))
		lay.input = columnTemplate(column)
		return lay, err
	}
	return lay, nil
}

// statedInput is what --input says, or the file's chats. It has no columns if the input must be inferred.
func (l *loader) statedInput(file *table.Table) (template, error) {
	source := l.spec.Input
	if names := templateNames(source); len(file.Columns) == 1 && !l.needsTarget() && len(names) <= 1 && (len(names) == 1 || !file.Columns[0].Chat) {
		if len(names) == 0 {
			return columnTemplate(0), nil
		}
		return parseTemplate(&table.Table{Path: file.Path, Columns: []table.Column{{Name: names[0]}}}, source)
	}
	if source != "" {
		return parseTemplate(file, source)
	}
	if own, err := parseTemplate(file, l.base.input); err == nil && l.base.input != "" {
		return own, nil
	}
	chats := slices.DeleteFunc(allColumns(file), func(i int) bool { return !file.Columns[i].Chat })
	plain := usableColumns(file, 2)
	_, hasInput := byName(file, plain, inputNames)
	_, hasTarget := byName(file, plain, targetNames)
	switch {
	case len(chats) == 0 || hasInput && (hasTarget || l.spec.Target != ""):
		return template{}, nil
	case len(chats) == 1:
		return columnTemplate(chats[0]), nil
	}
	if column, ok := byName(file, chats, [][]string{{"messages"}, {"prompt"}}); ok {
		return columnTemplate(column), nil
	}
	return template{}, file.Errorf(0, "cannot tell which chat is the input; give --input one of %s", describeColumns(file, chats...))
}

func inferInput(file *table.Table, free []int) (int, error) {
	switch len(free) {
	case 0:
		return 0, file.Errorf(0, "no column besides the target holds plain text; give each row its input as a string")
	case 1:
		return free[0], nil
	}
	if column, ok := byName(file, free, inputNames); ok {
		return column, nil
	}
	return 0, file.Errorf(0, "cannot tell which column is the input text; give --input one of %s, or a template such as '{subject}: {body}'", describeColumns(file, free...))
}

// checkContext refuses an inferred input that leaves out part of the question, without which the
// right answer to a text task cannot be known.
func (lay layout) checkContext(file *table.Table) error {
	parts := without(columnsNamed(file, "instruction", "context", "passage", "question", "choices", "options"), lay.target, lay.group, lay.reasoning, lay.input.columns[0])
	if lay.chat || len(parts) == 0 {
		return nil
	}
	part, input := file.Columns[parts[0]].Name, file.Columns[lay.input.columns[0]].Name
	return file.Errorf(0, "the columns %q and %q may both belong in the input; give --input a template such as '{%[1]s} {%[2]s}', or one column", part, input)
}
