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
	if !lay.chat && slices.Contains(lay.input.columns, lay.target) {
		return lay, file.Errorf(0, "--input holds the target, column %s, so the student would be shown the answer", describeColumns(file, lay.target))
	}
	if lay.input.columns == nil {
		needed := 2
		if lay.target == noColumn {
			needed = 1
		}
		column, err := inferInput(file, without(usableColumns(file, needed), lay.target, lay.group, lay.reasoning))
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

func (l *loader) chooseTarget(file *table.Table, lay layout) (int, error) {
	if l.spec.Target != "" {
		column, err := findColumn(file, l.spec.Target, "--target")
		if l.inputsOnly && (err != nil || len(file.Columns) == 1 || slices.Contains(lay.input.columns, column)) {
			return noColumn, nil
		}
		return column, err
	}
	if lay.chat && endsWithReply(file, lay.input.columns[0]) {
		return lay.input.columns[0], nil
	}
	taken := append([]int{lay.reasoning}, lay.input.columns...)
	others := without(allColumns(file), taken...)
	for _, name := range l.base.targets {
		if column, ok := byName(file, others, [][]string{{name}}); ok {
			return column, nil
		}
	}
	free := without(usableColumns(file, 2), taken...)
	if column, ok := byName(file, free, targetNames); ok && (len(free) > 1 || len(taken) > 1 || l.needsTarget()) {
		return column, nil
	}
	// A column with no telling name is not assumed to be a reference that the task can do without.
	guess := l.needsTarget() || l.inputsOnly && lay.input.columns == nil && len(idColumns(file)) == 0 && !l.isOpen()
	free = without(free, lay.group)
	if _, named := byName(file, free, inputNames); guess && !lay.chat && (l.needsTarget() || !named) {
		if column, ok := l.plainTarget(file, free, lay.input.columns != nil); ok {
			return column, nil
		}
	}
	if column, ok := byName(file, others, slices.Concat(targetNames, answerNames)); ok && len(file.Columns) > 1 {
		return column, nil
	}
	if !l.needsTarget() {
		return noColumn, nil
	}
	if column, ok := l.otherOfTwo(file, free); ok && lay.input.columns == nil {
		return column, nil
	}
	return 0, file.Errorf(0, "cannot tell which column is the target; give --target one of %s", describeColumns(file, allColumns(file)...))
}

// plainTarget is the one column that is left, or the one of two whose values repeat, as labels do.
func (l *loader) plainTarget(file *table.Table, free []int, inputKnown bool) (int, bool) {
	if len(free) == 1 && inputKnown {
		return free[0], true
	}
	if len(free) != 2 || inputKnown {
		return 0, false
	}
	target, fewer, more := free[0], distinctValues(file, free[0]), distinctValues(file, free[1])
	if more < fewer {
		target, fewer, more = free[1], more, fewer
	}
	// Between two columns of text, a stray repeat says nothing.
	return target, fewer < more && (len(l.spec.Labels) > 0 || 10*fewer <= 9*more)
}

// otherOfTwo is the column beside one that is named as an input, or the only one of numbers.
func (l *loader) otherOfTwo(file *table.Table, free []int) (int, bool) {
	if len(free) != 2 {
		return 0, false
	}
	if input, ok := byName(file, free, inputNames); ok {
		return without(free, input)[0], true
	}
	set, _ := givenLabels(l.spec.Labels)
	likely := slices.DeleteFunc(slices.Clone(free), func(i int) bool {
		return slices.ContainsFunc(file.Rows, func(row table.Row) bool {
			return !isNumber(row.Cells[i]) && set.byKey[targetKey(row.Cells[i])] == ""
		})
	})
	if len(likely) != 1 {
		return 0, false
	}
	return likely[0], true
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
