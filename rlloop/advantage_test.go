package rlloop

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"tipster/internal/property"
)

var estimators = map[string]func([]float64) ([]float64, error){"LeaveOneOut": LeaveOneOut, "RLOO": RLOO, "GRPO": GRPO}

func TestThreeRightOfEight(t *testing.T) {
	for name, want := range map[string][2]float64{"LeaveOneOut": {0.7143, -0.4286}, "GRPO": {1.2076, -0.7246}} {
		got, err := estimators[name]([]float64{1, 1, 1, 0, 0, 0, 0, 0})
		if err != nil || math.Abs(got[0]-want[0]) > 1e-3 || math.Abs(got[7]-want[1]) > 1e-3 {
			t.Errorf("%s gave %v, %v; want %v", name, got, err, want)
		}
	}
}

func TestEqualRewardsGiveExactlyZero(t *testing.T) {
	for name, estimate := range estimators {
		for _, rewards := range [][]float64{slices.Repeat([]float64{0.2}, 7), {0, 0}, {0.3, math.Nextafter(0.3, 1)}} {
			if got, err := estimate(rewards); err != nil || !slices.Equal(got, make([]float64, len(rewards))) {
				t.Errorf("%s(%v) = %v, %v", name, rewards, got, err)
			}
		}
	}
}

func TestGroupsThatCannotBeComparedAreRefused(t *testing.T) {
	for name, estimate := range estimators {
		for _, rewards := range [][]float64{nil, {1}, {1, math.NaN()}, {1, math.Inf(-1)}} {
			if got, err := estimate(rewards); err == nil {
				t.Errorf("%s(%v) = %v", name, rewards, got)
			}
		}
	}
}

func TestRLOOIsCentredScaledOrderedAndBlindToUnits(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		reward := rapid.Map(rapid.IntRange(-400, 400), func(n int) float64 { return float64(n) / 100 })
		rewards := rapid.SliceOfN(reward, 2, 32).Filter(func(r []float64) bool { return floats.Min(r) < floats.Max(r) }).Draw(t, "rewards")
		got, err := RLOO(rewards)
		if mean, deviation := stat.MeanStdDev(got, nil); err != nil || math.Abs(mean) > 1e-9 || math.Abs(deviation-1) > 1e-9 {
			t.Fatalf("mean %v, deviation %v, %v", mean, deviation, err)
		}
		for i := range rewards {
			if (rewards[i] > rewards[0]) != (got[i] > got[0]) {
				t.Fatalf("%v is not in the order of the rewards", got)
			}
		}
		floats.Scale(rapid.Float64Range(0.1, 10).Draw(t, "scale"), rewards)
		floats.AddConst(reward.Draw(t, "shift"), rewards)
		if moved, err := RLOO(rewards); err != nil || !floats.EqualApprox(got, moved, 1e-9) {
			t.Fatalf("%v became %v, %v", got, moved, err)
		}
	})
}
