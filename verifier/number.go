package verifier

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tipster/verifier/numeral"
)

// number accepts a reply whose last number, or with anywhere any number, has the target's value.
type number struct{ anywhere bool }

func newNumber(Options) (Verifier, error) { return number{}, nil }

func newNumberAnywhere(Options) (Verifier, error) { return number{anywhere: true}, nil }

func (v number) Verify(c Case, output string) (Result, error) {
	values, want, err := targetValues(c)
	if err != nil {
		return Result{}, err
	}
	if absurd(output) {
		return tooLong(), nil
	}
	isRight := func(n numeral.Numeral) bool {
		value, ok := n.Value()
		return ok && slices.ContainsFunc(values, func(want *big.Rat) bool { return want.Cmp(value) == 0 })
	}
	var last numeral.Numeral
	for last = range numeral.All(output) {
		if v.anywhere && isRight(last) {
			break
		}
	}
	switch {
	case last.Text == "":
		return wrong("The reply has no number written in digits; the right answer is " + want + "."), nil
	case isRight(last):
		return wellFormed(right()), nil
	case v.anywhere:
		return wellFormed(wrong("The right answer, " + want + ", is nowhere in the reply.")), nil
	default:
		got := oneLine(last.Text, maxQuotedBytes)
		return wellFormed(wrong("The last number in the reply is " + got + ", but the right answer is " + want + ".")), nil
	}
}

// joined matches what stands before the last part of 3,5 or 12:30, which is not the answer that was meant.
var joined = regexp.MustCompile(`\d[-–,.:/'_]$`)

// spaced matches 1 000, whose last number is 000.
var spaced = regexp.MustCompile(`^\PL?[1-9]\d{0,2}(\p{Zs}\d{3})+([.,]\d+)?\D*$`)

func (number) checkCase(c Case) error {
	if _, err := strconv.ParseUint(c.Target, 10, 64); err == nil && len(c.References) == 0 {
		return nil
	}
	_, _, err := targetValues(c)
	return err
}

// targetValues gives the value of every target, and the first as it is written.
func targetValues(c Case) (values []*big.Rat, first string, err error) {
	for _, target := range c.targets() {
		final, _ := finalAnswer(target)
		last, found := numeral.Last(final)
		if !found {
			return nil, "", fmt.Errorf("the target %s has no number as its answer", quote(target))
		}
		if before := final[:strings.LastIndex(final, last.Text)]; before != "" && (joined.MatchString(before) || spaced.MatchString(final)) {
			return nil, "", fmt.Errorf("the target %s is not one number; write it as 1234.5 or 1,234.5, or use the exact verifier", quote(final))
		}
		value, ok := last.Value()
		if !ok {
			return nil, "", fmt.Errorf("the target's number %s is too long, a power or a division by zero", quote(last.Text))
		}
		if values = append(values, value); first == "" {
			first = oneLine(last.Text, maxQuotedBytes)
		}
	}
	return values, first, nil
}

// finalAnswer is what follows the last ####, as GSM8K marks its answers, or else the whole target.
func finalAnswer(target string) (answer string, marked bool) {
	const mark = "####"
	at := strings.LastIndex(target, mark)
	if at < 0 {
		return target, false
	}
	return strings.TrimSpace(target[at+len(mark):]), true
}

func (number) Settled(string) bool { return false }

func (number) Metrics() []Metric { return []Metric{accuracy} }
