package verifier

import (
	"math"
	"strings"
	"testing"
)

func TestRougeGivesThePublishedValues(t *testing.T) {
	replies, targets := publicLines(t, "rouge/prediction.txt"), publicLines(t, "rouge/target.txt")
	for name, published := range map[string][2]float64{
		"rouge-1": {0.51163, 0.5}, "rouge-2": {0.39024, 0.36364}, "rouge-l": {0.51163, 0.5},
	} {
		for i, want := range published {
			if got := measure(t, rouge{}, name, []Attempt{{Case{Target: targets[i]}, replies[i]}}, 1); math.Abs(got-want) > 5e-6 {
				t.Errorf("%s, line %d: got %v, published %v", name, i+1, got, want)
			}
		}
	}
}

// The values are from rouge-score 0.1.2, for each dialogue as its own summary.
func TestRougeMatchesGoogleOnSAMSum(t *testing.T) {
	var attempts []Attempt
	targets := publicLines(t, "samsum/test.tgt")
	for i, dialogue := range publicLines(t, "samsum/test.src") {
		attempts = append(attempts, Attempt{Case{Target: targets[i]}, dialogue})
	}
	for name, want := range map[string]float64{
		"rouge-1": 0.27077581701230374, "rouge-2": 0.09176800936225904, "rouge-l": 0.20672637154759255,
	} {
		if got := measure(t, rouge{}, name, attempts, 1); !near(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestRougeTakesTheBestReferenceForEachKind(t *testing.T) {
	got := mustVerify(t, rouge{}, Case{Target: "d c b a", References: []string{"d c b a", "a b x y", "!"}}, "a b c d")
	if !near(got.Score, (1+1.0/3+0.5)/3) || !strings.Contains(got.Feedback, `shares 4 with the 4 of the reference, "d c b a"`) {
		t.Errorf("got %+v", got)
	}
}

// BenchmarkRouge scores each SAMSum summary against the next, which is as long as a reply should be.
func BenchmarkRouge(b *testing.B) {
	summaries := publicLines(b, "samsum/test.tgt")
	for i := 0; b.Loop(); i++ {
		if _, err := (rouge{}).Verify(Case{Target: summaries[i%len(summaries)]}, summaries[(i+1)%len(summaries)]); err != nil {
			b.Fatal(err)
		}
	}
}
