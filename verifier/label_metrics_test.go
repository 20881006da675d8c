package verifier

import "testing"

// The values are scikit-learn's f1_score(average="macro") and balanced_accuracy_score. A letter is a
// row; ? is no label, and is left out of f1_score's labels.
func TestLabelMetricsMatchScikitLearn(t *testing.T) {
	v := mustNew(t, "label", "a", "b", "c", "d")
	for _, c := range []struct {
		name, targets, replies string
		macroF1, balanced      float64
	}{
		{"every class", "aaaabbbccd", "aabcbbaccd", 0.7595238095238095, 0.7916666666666666},
		{"the majority", "aaaaaaabbc", "aaaaaaaaaa", 0.2745098039215686, 0.3333333333333333},
		{"a class that is only predicted", "aaabb", "aacbb", 0.6, 0.8333333333333333},
		{"replies that are no label", "aaabbbc", "a?ab??c", 0.7666666666666666, 0.6666666666666666},
		{"no label at all", "ab", "??", 0.0, 0.0},
	} {
		var attempts []Attempt
		for i := range c.targets {
			attempts = append(attempts, Attempt{Case{Target: c.targets[i : i+1]}, c.replies[i : i+1]})
		}
		f1, balanced := measure(t, v, "macro-f1", attempts, 1), measure(t, v, "balanced-accuracy", attempts, 1)
		if !near(f1, c.macroF1) || !near(balanced, c.balanced) {
			t.Errorf("%s: got %v and %v, want %v and %v", c.name, f1, balanced, c.macroF1, c.balanced)
		}
	}
}
