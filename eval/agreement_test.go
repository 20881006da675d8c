package eval

import (
	"math"
	"slices"
	"testing"
)

func TestAgreement(t *testing.T) {
	// table gives rows by reply and target: aa, ab, ba, bb.
	table := func(counts ...int) (replies, targets []string) {
		for i, count := range counts {
			replies, targets = append(replies, slices.Repeat([]string{"ab"[i/2 : i/2+1]}, count)...), append(targets, slices.Repeat([]string{"ab"[i%2 : i%2+1]}, count)...)
		}
		return replies, targets
	}
	for _, c := range []struct {
		counts []int
		want   float64 // with two labels, the root of Pearson's chi-squared
	}{
		{[]int{30, 20, 20, 30}, 2}, {[]int{20, 30, 30, 20}, -2}, {[]int{95, 0, 0, 5}, 10}, {[]int{95, 5, 0, 0}, 0}, {[]int{81, 9, 9, 1}, 0},
	} {
		if got := Agreement(table(c.counts...)); math.Abs(got-c.want) > 1e-6 {
			t.Errorf("%v: got %v, want %v", c.counts, got, c.want)
		}
	}
}
