package task

import (
	"slices"
	"strings"

	"tipster/task/table"
)

// chooseTarget gives noColumn where there is none and none is needed.
func (l *loader) chooseTarget(file *table.Table, lay layout) (int, error) {
	inputKnown := lay.input.columns != nil
	switch {
	case l.spec.Target != "":
		column, err := findColumn(file, l.spec.Target, "--target")
		if l.inputsOnly && (err != nil || slices.Contains(lay.input.columns, column)) {
			return noColumn, nil
		}
		return column, err
	case !l.needsTarget() && !inputKnown && len(without(allColumns(file), append(idColumns(file), lay.group)...)) == 1:
		return noColumn, nil // whatever its name, the one column is the input
	case lay.chat && endsWithReply(file, lay.input.columns[0]):
		return lay.input.columns[0], nil
	}
	taken := append([]int{lay.reasoning}, lay.input.columns...)
	others, free := without(allColumns(file), taken...), without(usableColumns(file, 2), taken...)
	for _, name := range l.base.targets {
		if column, ok := byName(file, others, [][]string{{name}}); ok {
			return column, nil
		}
	}
	if column, ok := byName(file, free, targetNames); ok {
		return column, nil
	}
	free = without(free, lay.group)
	named, isNamed := byName(file, others, slices.Concat(targetNames, answerNames))
	// Ids and inner fields are free only for want of better, which a named list or object is.
	leftOver := len(without(free, append(idColumns(file), innerFields(file)...)...)) < len(free)
	if column, ok := l.plainTarget(file, free, inputKnown); ok && l.mayGuessTarget(file, lay, free) && (!isNamed || !leftOver) {
		return column, nil
	}
	if isNamed {
		return named, nil
	}
	if column, ok := l.otherOfTwo(file, free); ok && !inputKnown && l.mayGuessTarget(file, lay, free) {
		return column, nil
	}
	if !l.needsTarget() {
		return noColumn, nil
	}
	return 0, file.Errorf(0, "cannot tell which column is the target; give --target one of %s", describeColumns(file, allColumns(file)...))
}

// mayGuessTarget reports whether a column with no telling name may be the target. Where none is
// needed, the only use of a guess is to find the input.
func (l *loader) mayGuessTarget(file *table.Table, lay layout, free []int) bool {
	if l.needsTarget() {
		return !lay.chat
	}
	_, inputIsNamed := byName(file, free, inputNames)
	return lay.input.columns == nil && !inputIsNamed && len(without(free, idColumns(file)...)) == 2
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
	if likely := l.labelColumns(file, free); len(likely) == 1 {
		return likely[0], true
	}
	return 0, false
}

// labelColumns keeps the columns that hold nothing but numbers and the given labels.
func (l *loader) labelColumns(file *table.Table, columns []int) []int {
	set, _ := givenLabels(l.spec.Labels) // prepareLabels reports a fault
	return slices.DeleteFunc(slices.Clone(columns), func(i int) bool {
		return slices.ContainsFunc(file.Rows, func(row table.Row) bool {
			return !isNumber(row.Cells[i]) && set.byKey[targetKey(row.Cells[i])] == ""
		})
	})
}

// fieldsOf lists the columns that are parts of an object's column.
func fieldsOf(file *table.Table, column int) []int {
	if column == noColumn || !file.Columns[column].Nested {
		return nil
	}
	prefix := file.Columns[column].Name + "."
	return slices.DeleteFunc(allColumns(file), func(i int) bool { return !strings.HasPrefix(file.Columns[i].Name, prefix) })
}
