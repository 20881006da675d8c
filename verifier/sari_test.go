package verifier

import (
	"math"
	"strconv"
	"testing"
)

func assetAttempts(t testing.TB, system string) []Attempt {
	t.Helper()
	sources, replies := publicLines(t, "asset/asset.test.orig"), publicLines(t, "sari/"+system)
	attempts := make([]Attempt, len(sources))
	for n := range 10 {
		for i, reference := range publicLines(t, "asset/asset.test.simp."+strconv.Itoa(n)) {
			a := &attempts[i]
			a.References = append(a.References, reference)
			a.Input, a.Target, a.Output = sources[i], a.References[0], replies[i]
		}
	}
	return attempts
}

func TestSARIGivesThePublishedValues(t *testing.T) {
	for system, published := range map[string]float64{"ACCESS": 40.126, "Dress-Ls": 36.591, "PBMT-R": 34.635} {
		if got := 100 * measure(t, sari{}, "", assetAttempts(t, system), 1); math.Abs(got-published) > 5e-4 {
			t.Errorf("%s: got %v, published %v", system, got, published)
		}
	}
}

func TestSARIOfOneSentence(t *testing.T) {
	c := Case{Input: "a b c d e f g h", Target: "a b c d x"}
	// Copying keeps 8, 7, 6 and 5 n-grams where the reference keeps 4, 3, 2 and 1, and makes no other edit.
	for reply, want := range map[string]float64{"A b c d x": 1, c.Input: (8.0/12 + 6.0/10 + 4.0/8 + 2.0/6) / 12} {
		if got := mustVerify(t, sari{}, c, reply); !near(got.Score, want) {
			t.Errorf("%q: got %+v, want %v", reply, got, want)
		}
	}
}

func BenchmarkSARI(b *testing.B) {
	attempts := assetAttempts(b, "ACCESS")
	for i := 0; b.Loop(); i++ {
		mustVerify(b, sari{}, attempts[i%len(attempts)].Case, attempts[i%len(attempts)].Output)
	}
}
