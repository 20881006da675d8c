// Package sheet makes the cells of a CSV file that will be opened in a spreadsheet.
package sheet

import (
	"regexp"
	"strconv"
)

// Numbers writes each value in full.
func Numbers(values ...float64) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.FormatFloat(value, 'f', -1, 64)
	}
	return texts
}

var formula = regexp.MustCompile(`^\s*[=+\-@]|^[\t\r]`)

// Texts puts an apostrophe before what a spreadsheet would take for a formula.
func Texts(texts ...string) []string {
	cells := make([]string, len(texts))
	for i, text := range texts {
		if cells[i] = text; formula.MatchString(text) {
			cells[i] = "'" + text
		}
	}
	return cells
}
