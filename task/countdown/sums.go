package countdown

import (
	"iter"
	"slices"
)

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
