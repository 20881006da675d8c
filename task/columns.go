package task

import (
	"slices"
	"strconv"
	"strings"

	"tipster/task/table"
)

// Column names that say what a column is for. Within each list, an earlier group wins.
var (
	inputNames = [][]string{
		{"text", "input", "sentence"},
		{"review", "question", "message", "comment", "tweet", "utterance", "query", "prompt"},
	}
	targetNames = [][]string{
		{"label", "labels", "target"},
		{"class", "category", "sentiment", "intent", "topic", "output", "answer"},
	}
	idNames = []string{"id", "idx", "index", "row", "#", "Unnamed: 0"}
)

// likelyColumns lists the names by which a header is recognised.
func likelyColumns(spec Spec) []string {
	given := append(templateNames(spec.Input), spec.Input, spec.Target)
	given = slices.DeleteFunc(given, func(name string) bool {
		_, isPosition := wholeNumber(name)
		return isPosition
	})
	return slices.Concat(given, slices.Concat(inputNames...), slices.Concat(targetNames...), []string{numbersColumn})
}

func columnsNamed(file *table.Table, names ...string) []int {
	var found []int
	for i, column := range file.Columns {
		key := table.NameKey(column.Name)
		if key != "" && slices.ContainsFunc(names, func(name string) bool { return table.NameKey(name) == key }) {
			found = append(found, i)
		}
	}
	return found
}

// findColumn resolves what a flag says: a column's name, or its position from 1.
func findColumn(file *table.Table, name, flag string) (int, error) {
	found := columnsNamed(file, name)
	if len(found) > 1 {
		return 0, file.Errorf(0, "%d columns are named %q; rename one, or give %s a position, such as %d", len(found), name, flag, found[0]+1)
	}
	if len(found) == 1 {
		return found[0], nil
	}
	if position, ok := wholeNumber(name); ok && position >= 1 && position <= len(file.Columns) {
		return position - 1, nil
	}
	if !file.HasHeader() {
		return 0, file.Errorf(0, "there is no column %q, as the file has no header; add one, or give %s a position from 1 to %d", name, flag, len(file.Columns))
	}
	return 0, file.Errorf(0, "there is no column %q; give %s one of %s", name, flag, describeColumns(file, allColumns(file)...))
}

// chooseColumns finds the input and the target, from the flags or else from the file.
func chooseColumns(spec Spec, file *table.Table) (input template, target int, err error) {
	if len(file.Columns) < 2 {
		return input, 0, file.Errorf(0, "there is only one column; each row needs an input and a target, separated by a comma, a tab or a semicolon")
	}
	if spec.Input != "" {
		if input, err = parseTemplate(file, spec.Input); err != nil {
			return input, 0, err
		}
	}
	free := without(usableColumns(file), input.columns...)
	if spec.Target != "" {
		target, err = findColumn(file, spec.Target, "--target")
	} else {
		target, err = inferTarget(file, free, spec.Input != "")
	}
	switch {
	case err != nil:
		return input, 0, err
	case slices.Contains(input.columns, target):
		return input, 0, file.Errorf(0, "--input holds the target, column %s, so the student would be shown the answer", describeColumns(file, target))
	case spec.Input != "":
		return input, target, nil
	}
	column, err := inferInput(file, without(free, target))
	return columnTemplate(column), target, err
}

func inferTarget(file *table.Table, free []int, inputKnown bool) (int, error) {
	if column, ok := byName(file, free, targetNames); ok {
		return column, nil
	}
	if len(free) == 1 && inputKnown {
		return free[0], nil
	}
	if len(free) == 2 && !inputKnown {
		// Labels repeat and inputs do not.
		switch first, second := distinctValues(file, free[0]), distinctValues(file, free[1]); {
		case first < second:
			return free[0], nil
		case second < first:
			return free[1], nil
		}
		if input, ok := byName(file, free, inputNames); ok {
			return without(free, input)[0], nil
		}
	}
	return 0, file.Errorf(0, "cannot tell which column is the target; give --target one of %s", describeColumns(file, allColumns(file)...))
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

// byName returns the one free column in the first group of names that any has.
func byName(file *table.Table, free []int, groups [][]string) (column int, ok bool) {
	for _, names := range groups {
		found := slices.DeleteFunc(columnsNamed(file, names...), func(i int) bool { return !slices.Contains(free, i) })
		if len(found) > 0 {
			return found[0], len(found) == 1
		}
	}
	return 0, false
}

// usableColumns leaves out what is never inferred to be an input or a target: nested JSON, columns
// that are empty and unnamed, and, where two others remain, identifiers.
func usableColumns(file *table.Table) []int {
	usable := slices.DeleteFunc(allColumns(file), func(i int) bool {
		column := file.Columns[i]
		return column.Nested || column.Name == "" && !slices.ContainsFunc(file.Rows, func(row table.Row) bool { return row.Cells[i] != "" })
	})
	ids := columnsNamed(file, idNames...)
	if file.HasHeader() && file.Columns[0].Name == "" {
		ids = append(ids, 0) // a data frame's index
	}
	if rest := without(usable, ids...); len(rest) >= 2 {
		return rest
	}
	return usable
}

func distinctValues(file *table.Table, column int) int {
	const enough = 10_000
	values := map[string]bool{}
	for _, row := range file.Rows {
		if values[row.Cells[column]] = true; len(values) == enough {
			break
		}
	}
	return len(values)
}

func allColumns(file *table.Table) []int {
	all := make([]int, len(file.Columns))
	for i := range all {
		all[i] = i
	}
	return all
}

func without(columns []int, unwanted ...int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(i int) bool { return slices.Contains(unwanted, i) })
}

// describeColumns writes columns as a flag would name them.
func describeColumns(file *table.Table, columns ...int) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = strconv.Itoa(column + 1)
		if name := file.Columns[column].Name; name != "" {
			names[i] = strconv.Quote(name)
		}
	}
	return strings.Join(names, ", ")
}
