package task

import (
	"regexp"
	"slices"
	"strings"

	"tipster/task/table"
)

// template makes an input from a row. Cells are only ever copied, so braces in them stay text.
type template struct {
	texts   []string // before each column, and one after the last
	columns []int
}

// placeholder matches a column's name in braces, or a doubled brace, which stands for one.
var placeholder = regexp.MustCompile(`\{\{|\}\}|\{([^{}]+)\}`)

func columnTemplate(column int) template {
	return template{texts: []string{"", ""}, columns: []int{column}}
}

// parseTemplate reads --input: a column, or text with columns in braces.
func parseTemplate(file *table.Table, source string) (template, error) {
	if len(templateNames(source)) == 0 || len(columnsNamed(file, source)) > 0 {
		column, err := findColumn(file, source, "--input")
		return columnTemplate(column), err
	}
	var parsed template
	text, end := "", 0
	for _, match := range placeholder.FindAllStringSubmatchIndex(source, -1) {
		text += source[end:match[0]]
		end = match[1]
		if match[2] < 0 {
			text += source[end-1 : end]
			continue
		}
		column, err := findColumn(file, source[match[2]:match[3]], "--input")
		if err != nil {
			return template{}, err
		}
		parsed.texts, parsed.columns = append(parsed.texts, text), append(parsed.columns, column)
		text = ""
	}
	parsed.texts = append(parsed.texts, text+source[end:])
	return parsed, nil
}

func templateNames(source string) []string {
	var names []string
	for _, match := range placeholder.FindAllStringSubmatch(source, -1) {
		if match[1] != "" {
			names = append(names, match[1])
		}
	}
	return names
}

// fill returns nothing if all the cells that it uses are empty.
func (t template) fill(cells []string) string {
	if !slices.ContainsFunc(t.columns, func(column int) bool { return cells[column] != "" }) {
		return ""
	}
	if len(t.columns) == 1 && t.texts[0] == "" && t.texts[1] == "" {
		return cells[t.columns[0]] // no copy
	}
	var input strings.Builder
	for i, column := range t.columns {
		input.WriteString(t.texts[i])
		input.WriteString(cells[column])
	}
	input.WriteString(t.texts[len(t.columns)])
	return input.String()
}
