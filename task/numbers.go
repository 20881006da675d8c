package task

import (
	"strconv"
	"strings"
	"unicode"
)

// parseNumbers reads a list as JSON, Python or NumPy prints it, or as it is typed.
func parseNumbers(cell string) (numbers []int, ok bool) {
	const usual = 4
	numbers = make([]int, 0, usual)
	isGap := func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }
	for field := range strings.FieldsFuncSeq(strings.Trim(cell, "[]()"), isGap) {
		number, ok := wholeNumber(field)
		if !ok || number < 0 || len(numbers) == maxCountdownNumbers {
			return nil, false
		}
		numbers = append(numbers, number)
	}
	return numbers, len(numbers) > 0
}

// wholeNumber also reads "3.0", which is how a data frame saves 3, but not "3.000", which may be 3000.
func wholeNumber(text string) (number int, ok bool) {
	whole, fraction, _ := strings.Cut(text, ".")
	number, err := strconv.Atoi(whole)
	return number, err == nil && (fraction == "" || fraction == "0" || fraction == "00")
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.ContainsAny(text, "0123456789")
}
