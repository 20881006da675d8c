// Package numeral finds the numbers in a text, as people and models write them, and gives their exact
// values: 70,000, -$3.50, .5, 1e3, 2 x 10^3, 3/4, 1 1/2, 2½ and \frac{3}{4}.
//
// A dash is a minus sign only if it touches its number and does not join it to a word or a number.
// Digits that end a name or a unit (CO2, x_1, cm^2) are no number. A per cent sign is a unit: 50% is 50.
package numeral

import (
	"iter"
	"math/big"
	"strings"
	"unicode"
	"unicode/utf8"
)

// No honest number comes near these, and they bound the cost of a value.
const (
	maxBytes          = 256
	maxExponentDigits = 3
)

// Numeral is a number as it is written.
type Numeral struct {
	Text string

	// The value is whole + numerator/denominator, times ten to the exponent. Only numerator is always set.
	whole, numerator, denominator, exponent string
	negative                                bool
	power                                   bool // as 2^10, which is neither 2 nor 10 and is not worked out
}

// Value is exact. There is none for a power, a division by zero, or a numeral of absurd size.
func (n Numeral) Value() (*big.Rat, bool) {
	if n.power || len(n.Text) > maxBytes || len(strings.TrimLeft(n.exponent, "+-")) > maxExponentDigits {
		return nil, false
	}
	text := n.numerator
	if n.exponent != "" {
		text += "e" + n.exponent
	}
	value, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil, false
	}
	if n.denominator != "" {
		denominator, ok := new(big.Rat).SetString(n.denominator)
		if !ok || denominator.Sign() == 0 {
			return nil, false
		}
		value.Quo(value, denominator)
	}
	if whole, ok := new(big.Rat).SetString(n.whole); ok {
		value.Add(value, whole)
	}
	if n.negative {
		value.Neg(value)
	}
	return value, true
}

// All yields the numbers of a text in order.
func All(text string) iter.Seq[Numeral] {
	return func(yield func(Numeral) bool) {
		for at := 0; at < len(text); {
			before, s := text[:at], scanner(text[at:])
			if !mayStart(before, text[at]) {
				at++
				continue
			}
			n, found := s.numeral(strings.HasSuffix(before, "/"))
			if !found {
				at++
				continue
			}
			start := signStart(before)
			end := len(text) - len(s)
			n.Text, n.negative = text[start:end], n.negative != (start < at)
			if at = end; !endsName(before) && !yield(n) {
				return
			}
		}
	}
}

// Last gives the last number of a text.
func Last(text string) (last Numeral, found bool) {
	for last = range All(text) {
		found = true
	}
	return last, found
}

func mayStart(before string, first byte) bool {
	if first == '.' { // not the stop in "No.5", "1.2.3" or "...5"
		last := lastRune(before)
		return last != '.' && last != ')' && !unicode.IsLetter(last) && !unicode.IsDigit(last)
	}
	return isDigit(first) || first == '\\' || first == "½"[0] || first == "⅓"[0]
}

// signStart is where the minus sign at the end of before starts, or len(before) if there is none.
func signStart(before string) int {
	rest := before
	if last := lastRune(rest); unicode.Is(unicode.Sc, last) { // -$5, -\$5
		rest = strings.TrimSuffix(rest[:len(rest)-utf8.RuneLen(last)], `\`)
	}
	dash := lastRune(rest)
	if !strings.ContainsRune("-−–", dash) {
		return len(before)
	}
	rest = rest[:len(rest)-utf8.RuneLen(dash)]
	if last := lastRune(rest); endsWord(rest) || unicode.IsDigit(last) || strings.ContainsRune(")]%°-", last) {
		return len(before)
	}
	return len(rest)
}

// endsName reports that digits after this text would belong to a name or a unit.
func endsName(before string) bool {
	if endsWord(before) {
		return true
	}
	before = strings.TrimSuffix(strings.TrimSuffix(before, "-"), "{")
	if subscripted, ok := strings.CutSuffix(before, "_"); ok {
		return endsWord(subscripted)
	}
	return strings.HasSuffix(before, "^")
}

// endsWord counts neither a LaTeX command (\approx5) nor a script that puts no space before a number.
func endsWord(text string) bool {
	if !unicode.In(lastRune(text), unicode.Latin, unicode.Greek, unicode.Cyrillic) {
		return false
	}
	return !strings.HasSuffix(strings.TrimRightFunc(text, unicode.IsLetter), `\`)
}

func lastRune(text string) rune {
	last, _ := utf8.DecodeLastRuneInString(text)
	return last
}
