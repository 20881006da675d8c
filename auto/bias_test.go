package auto

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// leaning has three labels, each a standard deviation and a half above the others on its own rows.
func leaning(bias logits) (t table) {
	random := rand.New(rand.NewPCG(1, 2))
	for row := range 900 {
		z := logits{random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), -20}
		z[row%3] += 1.5
		t.logits, t.classes, t.weights = append(t.logits, z.plus(bias)), append(t.classes, row%3), append(t.weights, 1)
	}
	return t
}

func TestABiasIsFoundAndCostsLittleOnceItIsSetAside(t *testing.T) {
	fair, biased := leaning(logits{0, 0, 0, 0}), leaning(logits{2, 0, -1, 0})
	f := biased.unbias()
	if first, last := f.shift[0]-f.shift[1], f.shift[2]-f.shift[1]; math.Abs(first+2) > 0.25 || math.Abs(last-1) > 0.25 || f.sharpness < 1.5 {
		t.Errorf("fitted %+v", f)
	}
	best := fair.mean(fair.sharpen())
	if plain, unbiased := biased.mean(biased.sharpen()), biased.mean(f); plain < best+0.2 || unbiased > best+0.02 {
		t.Errorf("the loss is %v with no bias, %v with it, and %v with it set aside", best, plain, unbiased)
	}
}

func TestEditsAreJoinedSoThatTheirShiftsCancelTheBias(t *testing.T) {
	var edits []*edit
	for row, shift := range [][]float64{{-2, 0, 0, 0}, {1, 0, 0, 0}, {0, 0, 1, 0}, {0, 3, 0, 0}} {
		edits = append(edits, &edit{change: change{drops: []int{row}}, shift: shift})
	}
	sum := bestSum(leaning(logits{2, 0, -1, 0}), fit{sharpness: 1.5}, edits)
	if left := sum.applied(recipe{shots: []int{0, 1, 2, 3}}).shots; len(left) != 2 || left[0] != 1 || left[1] != 3 {
		t.Errorf("joined %+v", sum)
	}
}

func TestARefusedRequestGivesNoLabel(t *testing.T) {
	for _, ranked := range []bool{false, true} {
		if z := (lens{1, leastLeft, ranked}).read(nil, 2); z.top() != 2 || floats.HasNaN(z) {
			t.Errorf("ranked %v: %v", ranked, z)
		}
	}
	if z := (lens{1, leastLeft, true}).read([]float32{0.01, 0.02}, 2); z.top() != 1 {
		t.Errorf("the likeliest label lost to no label: %v", z)
	}
}
