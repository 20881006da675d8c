package eval

import (
	"maps"
	"math"
	"slices"
)

// Agreement is how many standard errors the share of right replies is above that of the same replies
// dealt to the rows at random: the z of Cohen's kappa (Fleiss et al. 1969). It is 0 for one reply to all.
func Agreement(replies, targets []string) float64 {
	n := float64(len(targets))
	said, wanted, right := map[string]float64{}, map[string]float64{}, 0.0
	for i, target := range targets {
		said[replies[i]] += 1 / n
		wanted[target] += 1 / n
		if replies[i] == target {
			right += 1 / n
		}
	}
	var chance, cubes float64
	for _, label := range slices.Sorted(maps.Keys(wanted)) {
		p, q := said[label], wanted[label]
		chance, cubes = chance+p*q, cubes+p*q*(p+q)
	}
	variance := (chance + chance*chance - cubes) / n
	if !(variance > 1e-12) {
		return 0
	}
	return (right - chance) / math.Sqrt(variance)
}

// Agreement is that of the label in each example's first reply.
func (s Sheet) Agreement() float64 {
	replies, targets := make([]string, s.Rows()), make([]string, s.Rows())
	for x, example := range s.Examples {
		replies[x], targets[x] = s.Outcomes[x][0].Label, example.Target
	}
	return Agreement(replies, targets)
}
