package verifier

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	answerOpen  = "<answer>"
	answerClose = "</answer>"
)

// countdown accepts an expression that reaches the target exactly, using each number once.
type countdown struct{}

func newCountdown(Options) (Verifier, error) { return countdown{}, nil }

func (countdown) Verify(c Case, output string) (Result, error) {
	target, err := strconv.ParseInt(c.Target, 10, 64)
	if err != nil {
		return Result{}, fmt.Errorf("the Countdown target %q is not a whole number", c.Target)
	}
	if len(c.Numbers) == 0 {
		return Result{}, errors.New("the Countdown problem has no numbers")
	}
	answer, found := lastAnswer(output)
	if !found {
		return wrong("The reply has no complete <answer> </answer> tag."), nil
	}
	parsed, err := parseExpression(answer)
	if err != nil {
		return wrong("The answer must be made of whole numbers, + - * / and brackets, but " + err.Error() + "."), nil
	}
	if used := parsed.numbers(); !sameMultiset(used, c.Numbers) {
		return wrong(fmt.Sprintf("The answer uses %v, but must use each of %v once.", used, c.Numbers)), nil
	}
	value, defined := parsed.value()
	if !defined {
		return wrong("The answer divides by zero."), nil
	}
	if !value.IsInt() || !value.Num().IsInt64() || value.Num().Int64() != target {
		return wrong("The answer equals " + value.RatString() + ", not " + c.Target + "."), nil
	}
	return right(), nil
}

func (countdown) Settled(partialOutput string) bool {
	return strings.Contains(partialOutput, answerClose)
}

// lastAnswer returns what the last complete answer tag holds.
func lastAnswer(output string) (answer string, found bool) {
	for {
		before, after, closed := strings.Cut(output, answerClose)
		if !closed {
			return answer, found
		}
		if start := strings.LastIndex(before, answerOpen); start >= 0 {
			answer, found = before[start+len(answerOpen):], true
		}
		output = after
	}
}

func sameMultiset(a, b []int) bool {
	a, b = slices.Clone(a), slices.Clone(b)
	slices.Sort(a)
	slices.Sort(b)
	return slices.Equal(a, b)
}
