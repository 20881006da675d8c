package countdown

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Trace writes a short search that checks each attempt and backtracks, and gives the expression that
// it ends on:
//
//	56 26 3 for 22
//	56-26=30,30-3=27 no
//	56+26=82,82-3=79 no
//	26/3=8...
//	56/3=18...
//	56/26=2...
//	26*3=78,78-56=22 yes: (26*3)-56
//
// Where its plan finds nothing, it ends with Solve's steps.
func Trace(numbers []int, target int) (trace, expression string, ok bool) {
	if !InLimit(numbers, target) {
		return "", "", false
	}
	var values []*term
	for _, number := range slices.Backward(slices.Sorted(slices.Values(numbers))) {
		values = append(values, &term{value: whole(number)})
	}
	t := tracer{target: int64(target), ceiling: 2 * max(maxTarget, int64(target), values[0].value.num)}
	fmt.Fprintf(&t, "%s for %d\n", list(values), target)
	if found := t.try(plan(len(values)), values); found != nil {
		return t.String(), found.bracketed(every), true
	}
	solution := solve(numbers, target)
	if solution == nil {
		return "", "", false
	}
	t.WriteString(strings.Join(append([]string{"Another way:"}, solution.steps()...), "\n"))
	if expression = solution.bracketed(every); target < 0 {
		expression = "-(" + expression + ")"
	}
	return t.String(), expression, true
}

func every(*term) bool { return true }

type tracer struct {
	strings.Builder
	target  int64
	ceiling int64 // a larger product is seldom of use, and a small model cannot learn to work it out
}

// try makes each move in turn, until one leads to the target.
func (t *tracer) try(moves []move, values []*term) *term {
	for _, m := range moves {
		x, y := ordered(values[m.i], values[m.j])
		value, ok := x.value.apply(m.op, y.value)
		if !ok {
			continue
		}
		if value.den != 1 {
			fmt.Fprintf(t, "%s/%s=%d...\n", x.value, y.value, value.num/value.den)
			continue
		}
		if m.op == '*' && value.num > t.ceiling {
			fmt.Fprintf(t, "%s*%s large\n", x.value, y.value)
			continue
		}
		made, rest := join(x, m.op, y), slices.Concat(values[:m.i], values[m.i+1:m.j], values[m.j+1:])
		if len(rest) > 1 {
			fmt.Fprintf(t, "%s: %s\n", made.step(), list(rest))
			if found := t.try(m.then, append([]*term{made}, rest...)); found != nil {
				return found
			}
			continue
		}
		last := t.nearest(ordered(made, rest[0]))
		fmt.Fprintf(t, "%s,%s", made.step(), last.step())
		if last.value.num == t.target {
			// The line's own expression is a step towards the answer, which then needs one more substitution.
			t.WriteString(" yes: " + last.bracketed(func(s *term) bool { return s == made }))
			return last
		}
		t.WriteString(" no\n")
	}
	return nil
}

// nearest is the last step: the whole one that comes closest to the target. Sizes alone tell which.
func (t *tracer) nearest(x, y *term) *term {
	var steps []*term
	for _, op := range []byte("+-*/") {
		if value, ok := x.value.apply(op, y.value); ok && value.den == 1 {
			steps = append(steps, join(x, op, y))
		}
	}
	miss := func(step *term) int64 { return max(step.value.num-t.target, t.target-step.value.num) }
	return slices.MinFunc(steps, func(a, b *term) int { return cmp.Compare(miss(a), miss(b)) })
}

// ordered puts the larger of two whole values first, so that no step is negative.
func ordered(x, y *term) (larger, smaller *term) {
	if x.value.num < y.value.num {
		return y, x
	}
	return x, y
}

func list(values []*term) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.value.String()
	}
	return strings.Join(texts, " ")
}
