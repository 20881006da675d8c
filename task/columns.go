package task

import (
	"regexp"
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
		{"dialogue", "document", "article", "original", "problem", "instruction", "src"},
	}
	targetNames = [][]string{
		{"label", "labels", "target"},
		{"class", "category", "sentiment", "intent", "topic", "output", "answer"},
	}
	// answerNames count only where no column is plainly a label, since a summary may as well be an input.
	answerNames = [][]string{
		{"reward_model.ground_truth", "ground_truth", "answers", "references", "reference", "expected", "expected_output"},
		{"summary", "highlights", "simplifications", "simplification", "translation", "response", "completion", "solution", "tgt"},
	}
	idNames = []string{"id", "idx", "index", "row", "#", "Unnamed: 0"}
)

// likelyColumns lists the names by which a header is recognised.
func likelyColumns(spec Spec) []string {
	given := append(templateNames(spec.Input), spec.Input, spec.Target, spec.Group, spec.Reasoning)
	given = slices.DeleteFunc(given, func(name string) bool {
		_, isPosition := wholeNumber(name)
		return isPosition
	})
	return slices.Concat(given, slices.Concat(inputNames...), slices.Concat(targetNames...), slices.Concat(answerNames...), []string{numbersColumn})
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
// that are empty and unnamed, and, where enough others remain, identifiers and inner fields.
func usableColumns(file *table.Table, needed int, taken ...int) []int {
	usable := slices.DeleteFunc(without(allColumns(file), taken...), func(i int) bool {
		column := file.Columns[i]
		return column.Nested || column.Name == "" && !slices.ContainsFunc(file.Rows, func(row table.Row) bool { return row.Cells[i] != "" })
	})
	for _, unlikely := range [][]int{innerFields(file), idColumns(file)} {
		if rest := without(usable, unlikely...); len(rest) >= needed {
			usable = rest
		}
	}
	return usable
}

func idColumns(file *table.Table) []int {
	ids := columnsNamed(file, idNames...)
	if file.HasHeader() && file.Columns[0].Name == "" {
		ids = append(ids, 0) // a data frame's index
	}
	return ids
}

// innerFields lists the columns that are fields of a nested object. In a sheet, a dot is only a dot.
func innerFields(file *table.Table) []int {
	if sheetName.MatchString(file.Path) {
		return nil
	}
	return slices.DeleteFunc(allColumns(file), func(i int) bool { return !strings.Contains(file.Columns[i].Name, ".") })
}

var sheetName = regexp.MustCompile(`(?i)\.(csv|tsv|xlsx|xlsm)(\.\w+)?$`)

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
