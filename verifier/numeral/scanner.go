package numeral

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// scanner is the text that is left. A method that finds nothing consumes nothing.
type scanner string

// numeral reads a number with no sign. After a slash it reads no fraction, so a date stays three numbers.
func (s *scanner) numeral(afterSlash bool) (Numeral, bool) {
	if n, found := s.drawnFraction(); found {
		return n, true
	}
	first := s.decimal()
	if first == "" {
		return Numeral{}, false
	}
	if exponent := s.exponent(); exponent != "" {
		return Numeral{numerator: first, exponent: exponent}, true
	}
	if s.superscript() != "" {
		return Numeral{numerator: first, power: true}, true
	}
	if afterSlash {
		return Numeral{numerator: first}, true
	}
	if denominator := s.denominator(); denominator != "" {
		return Numeral{numerator: first, denominator: denominator}, true
	}
	if n, found := s.mixed(first); found {
		return n, true
	}
	return Numeral{numerator: first}, true
}

// mixed reads the proper fraction that follows a whole number.
func (s *scanner) mixed(whole string) (Numeral, bool) {
	rest := *s
	spaced := rest.take(" ")
	n, found := rest.drawnFraction()
	if !found && spaced {
		n = Numeral{numerator: rest.digits(), denominator: rest.denominator()}
	}
	numerator, errAbove := strconv.Atoi(n.numerator)
	denominator, errBelow := strconv.Atoi(n.denominator)
	if errAbove != nil || errBelow != nil || numerator >= denominator || n.negative || strings.Contains(whole, ".") {
		return Numeral{}, false
	}
	*s, n.whole = rest, whole
	return n, true
}

// drawnFraction reads ½, \frac{1}{2} or \frac12.
func (s *scanner) drawnFraction() (Numeral, bool) {
	rest := *s
	if r, size := utf8.DecodeRuneInString(string(rest)); '¼' <= r && r <= '¾' || '⅐' <= r && r <= '⅞' {
		numerator, denominator, _ := strings.Cut(norm.NFKD.String(string(r)), "⁄")
		*s = rest[size:]
		return Numeral{numerator: numerator, denominator: denominator}, true
	}
	if !rest.take(`\frac`, `\dfrac`, `\tfrac`) {
		return Numeral{}, false
	}
	numerator, negativeAbove := rest.argument()
	denominator, negativeBelow := rest.argument()
	if numerator == "" || denominator == "" {
		return Numeral{}, false
	}
	*s = rest
	return Numeral{numerator: numerator, denominator: denominator, negative: negativeAbove != negativeBelow}, true
}

// argument reads a LaTeX argument that is a number.
func (s *scanner) argument() (decimal string, negative bool) {
	rest := *s
	if rest != "" && isDigit(rest[0]) {
		*s = rest[1:]
		return string(rest[:1]), false
	}
	opened, negative, decimal := rest.take("{"), rest.take("-"), rest.decimal()
	if !opened || !rest.take("}") {
		return "", false
	}
	*s = rest
	return decimal, negative
}

func (s *scanner) denominator() string {
	rest := *s
	if !rest.take("/") {
		return ""
	}
	denominator := rest.decimal()
	if after := rest; denominator == "" || after.take("/") && after.digits() != "" {
		return ""
	}
	*s = rest
	return denominator
}

// decimal reads digits with any thousands separators and decimal point, and gives them without separators.
func (s *scanner) decimal() string {
	text := s.digits()
	if 1 <= len(text) && len(text) <= 3 && text[0] != '0' {
		grouped := []byte(text)
		for rest := *s; rest.take(`,\!`, ",", "{,}", `\,`, "\u202f", "\u2009"); *s = rest {
			group := rest.digits()
			if len(group) != 3 {
				break
			}
			grouped = append(grouped, group...)
		}
		text = string(grouped)
	}
	if rest := *s; rest.take(".") {
		if fraction := rest.digits(); fraction != "" {
			*s = rest
			return text + "." + fraction
		}
	}
	return text
}

// exponent reads the e3 or x 10^3 of scientific notation.
func (s *scanner) exponent() string {
	rest, exponent := *s, ""
	if rest.take("e", "E") {
		exponent = rest.integer()
	} else if rest.take(" "); rest.take("x", "×", "*", `\times`, `\cdot`) && rest.take("10", " 10") {
		exponent = rest.superscript()
	}
	if exponent != "" {
		*s = rest
	}
	return exponent
}

func (s *scanner) superscript() string {
	rest := *s
	if !rest.take("^") {
		return ""
	}
	braced, exponent := rest.take("{"), rest.integer()
	if exponent == "" || braced && !rest.take("}") {
		return ""
	}
	*s = rest
	return exponent
}

func (s *scanner) integer() string {
	start, rest := *s, *s
	if rest.take("+", "-"); rest.digits() == "" {
		return ""
	}
	*s = rest
	return string(start[:len(start)-len(rest)])
}

func (s *scanner) digits() string {
	text, count := *s, 0
	for count < len(text) && isDigit(text[count]) {
		count++
	}
	*s = text[count:]
	return string(text[:count])
}

// take consumes the first of the prefixes that is there.
func (s *scanner) take(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(string(*s), prefix) {
			*s = (*s)[len(prefix):]
			return true
		}
	}
	return false
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
