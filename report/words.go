package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"tipster/eval"
)

func number(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// counted writes a number of things, as "1 step" or "2,000 steps".
func counted(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return number(n) + " " + thing
}

func capital(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

func score(value float64) string { return fmt.Sprintf("%.3f", value) }

// signed never rounds a difference to zero, since the words about an interval depend on its ends' signs.
func signed(value float64) string {
	switch {
	case math.Abs(value) < 1e-12: // rounding error
		return "0"
	case math.Abs(value) < 0.0005:
		return fmt.Sprintf("%+.1g", value)
	}
	return fmt.Sprintf("%+.3f", value)
}

func span(write func(float64) string, i eval.Interval) string {
	return write(i[0]) + " to " + write(i[1])
}

func withSpan(write func(float64) string, e eval.Estimate) string {
	return write(e.Score) + " (" + strings.ReplaceAll(span(write, e.CI), " ", "\u00a0") + ")"
}

// visible spells out the characters that a browser would drop or obey, and that XML forbids.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		overrides := r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069' // the direction of writing
		if unicode.IsControl(r) && r != '\n' && r != '\t' || overrides || r == '\ufffe' || r == '\uffff' {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
