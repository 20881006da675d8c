package rlloop

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"
)

// LeaveOneOut gives each reward less the mean of the others.
func LeaveOneOut(rewards []float64) ([]float64, error) {
	advantages, err := centred(rewards)
	n := float64(len(rewards))
	floats.Scale(n/(n-1), advantages)
	return advantages, err
}

// RLOO gives the leave-one-out advantages, scaled to a sample standard deviation of 1.
func RLOO(rewards []float64) ([]float64, error) {
	advantages, err := LeaveOneOut(rewards)
	if err != nil {
		return nil, err
	}
	if deviation := stat.StdDev(advantages, nil); deviation > 0 {
		floats.Scale(1/deviation, advantages)
	}
	return advantages, nil
}

// GRPO gives each reward less the group's mean, over the sample standard deviation plus 1e-4.
func GRPO(rewards []float64) ([]float64, error) {
	advantages, err := centred(rewards)
	if err != nil {
		return nil, err
	}
	floats.Scale(1/(stat.StdDev(advantages, nil)+1e-4), advantages)
	return advantages, nil
}

func centred(rewards []float64) ([]float64, error) {
	if len(rewards) < 2 {
		return nil, fmt.Errorf("a group of %d has nothing to compare; group_size must be at least 2", len(rewards))
	}
	if sum := floats.Sum(rewards); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, fmt.Errorf("the rewards %v are not all finite", rewards)
	}
	result := slices.Clone(rewards)
	// Rewards that are equal but for rounding must give 0: scaling would blow the rounding up to 1.
	if scalar.EqualWithinAbsOrRel(floats.Min(rewards), floats.Max(rewards), 1e-12, 1e-12) {
		clear(result)
		return result, nil
	}
	floats.AddConst(-stat.Mean(rewards, nil), result)
	return result, nil
}
