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
type countdown struct {
	partialCredit float64
	lastAnswer    bool
}

func newCountdown(options Options) (Verifier, error) {
	if !(options.PartialCredit >= 0 && options.PartialCredit < 1) {
		return nil, fmt.Errorf("partial credit is %v; it must be at least 0 and less than 1", options.PartialCredit)
	}
	return countdown{options.PartialCredit, options.LastAnswer}, nil
}

func (v countdown) Verify(c Case, output string) (Result, error) {
	target, err := strconv.ParseInt(c.Target, 10, 64)
	if err != nil {
		return Result{}, fmt.Errorf("the Countdown target %s is not a whole number", quote(c.Target))
	}
	if len(c.Numbers) == 0 {
		return Result{}, errors.New("the Countdown problem has no numbers")
	}
	if absurd(output) {
		return tooLong(), nil
	}
	answer, found := lastAnswer(output)
	if !found {
		return wrong("The reply has no complete <answer> </answer> tag."), nil
	}
	parsed, err := parseExpression(answer)
	switch {
	case errors.Is(err, errTooLong), errors.Is(err, errTooDeep), errors.Is(err, errTooLarge):
		return wrong("The answer must be short and simple, but " + err.Error() + "."), nil
	case err != nil:
		return v.miss("The answer must be made of whole numbers, + - * / and brackets, but " + err.Error() + "."), nil
	}
	if used := parsed.numbers(); !sameMultiset(used, c.Numbers) {
		return v.miss("The answer uses " + listed(used) + ", but must use each of " + listed(c.Numbers) + " once."), nil
	}
	value, defined := parsed.value()
	if !defined {
		return v.miss("The answer divides by zero."), nil
	}
	if !value.IsInt() || !value.Num().IsInt64() || value.Num().Int64() != target {
		return v.miss("The answer equals " + value.RatString() + ", not " + c.Target + "."), nil
	}
	return wellFormed(right()), nil
}

// miss is the verdict on a wrong answer in a complete tag, which is all that the benchmark asks of
// its form.
func (v countdown) miss(feedback string) Result {
	return Result{Score: v.partialCredit, Feedback: feedback, WellFormed: true}
}

func (v countdown) Settled(partialOutput string) bool {
	return !v.lastAnswer && strings.Contains(partialOutput, answerClose)
}

func (v countdown) Metrics() []Metric {
	if v.partialCredit > 0 {
		return []Metric{meanScore("mean"), accuracy}
	}
	return []Metric{accuracy, meanScore("mean")}
}

// lastAnswer returns what the last complete answer tag holds.
func lastAnswer(output string) (answer string, found bool) {
	end := strings.LastIndex(output, answerClose)
	start := strings.LastIndex(output[:max(end, 0)], answerOpen)
	if start < 0 {
		return "", false
	}
	answer, _, _ = strings.Cut(output[start+len(answerOpen):], answerClose)
	return answer, true
}

func listed(numbers []int) string {
	text := append(make([]byte, 0, 64), '[')
	for i, number := range numbers {
		if i > 0 {
			text = append(text, ' ')
		}
		text = strconv.AppendInt(text, int64(number), 10)
	}
	return string(append(text, ']'))
}

func sameMultiset(a, b []int) bool {
	a, b = slices.Clone(a), slices.Clone(b)
	slices.Sort(a)
	slices.Sort(b)
	return slices.Equal(a, b)
}
