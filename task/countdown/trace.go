package countdown

import (
	"iter"
	"slices"
	"strings"
)

// maxMisses is every sign pattern of four numbers. It keeps the trace of more numbers short.
const maxMisses = 8

// Trace writes the search for Solve's expression, an attempt a line, as in "44+35=79,79+19=98 yes".
// It tries sums and differences in a fixed order, and goes on to products only if those fail.
func Trace(numbers []int, target int) (trace string, ok bool) {
	solution := solve(numbers, target)
	if solution == nil {
		return "", false
	}
	var lines []string
	bySigns := false
	for sum := range signPatterns(numbers) {
		if bySigns = sum.value == solution.value; bySigns {
			break
		}
		if line := attempt(sum) + " no"; len(lines) < maxMisses && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if !bySigns {
		lines = append(lines, "Adding and subtracting is not enough, so multiply or divide.")
	}
	verdict := " yes"
	if target < 0 {
		verdict += ", with a minus sign"
	}
	return strings.Join(append(lines, attempt(solution)+verdict), "\n"), true
}

func attempt(t *term) string {
	if t.op == 0 {
		return t.String()
	}
	return strings.Join(t.steps(), ",")
}

// signPatterns yields each way to add some of the numbers and subtract the rest, largest first.
// Of a pattern and its opposite, it takes the one whose total is not negative.
func signPatterns(numbers []int) iter.Seq[*term] {
	sorted := slices.Sorted(slices.Values(numbers))
	return func(yield func(*term) bool) {
		for minus := range 1 << (len(sorted) - 1) {
			total := 0
			for i, number := range sorted {
				total += number * (1 - 2*(minus>>i&1))
			}
			if total < 0 {
				minus = ^minus
			}
			if !yield(signedSum(sorted, minus)) {
				return
			}
		}
	}
}

// signedSum subtracts the numbers whose bit is set in minus, after adding the others.
func signedSum(sorted []int, minus int) (sum *term) {
	for bit, op := range []byte("+-") {
		for i, number := range slices.Backward(sorted) {
			if minus>>i&1 != bit {
				continue
			}
			if next := (&term{value: whole(number)}); sum == nil {
				sum = next
			} else {
				sum = join(sum, op, next)
			}
		}
	}
	return sum
}
