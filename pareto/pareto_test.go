package pareto

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
)

const missing = -1

func vector(values ...int) (v Vector) {
	for id, value := range slices.Backward(values) {
		if value != missing {
			v.Set(id, float64(value))
		}
	}
	return v
}

// population draws vectors over four cells. With a lowest value of missing, they have gaps.
func population(t *rapid.T, lowest int) (vectors []Vector) {
	for _, values := range rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(lowest, 2), 4, 4), 1, 8).Draw(t, "values") {
		vectors = append(vectors, vector(values...))
	}
	return vectors
}

func dominated(v Vector, by []Vector) bool {
	return slices.ContainsFunc(by, func(other Vector) bool { return Dominates(other, v) })
}

func TestDominanceFollowsItsDefinition(t *testing.T) {
	row := rapid.SliceOfN(rapid.IntRange(missing, 2), 4, 4)
	property.Check(t, func(t *rapid.T) {
		x, y := row.Draw(t, "a"), row.Draw(t, "b")
		var shared, better, worse bool
		for i := range x {
			if x[i] != missing && y[i] != missing {
				shared, better, worse = true, better || x[i] > y[i], worse || x[i] < y[i]
			}
		}
		a, b := vector(x...), vector(y...)
		if Dominates(a, b) != (better && !worse) || WeaklyDominates(a, b) != (shared && !worse) {
			t.Fatalf("dominates: %v, weakly: %v", Dominates(a, b), WeaklyDominates(a, b))
		}
		if Dominates(a, b) && (Dominates(b, a) || Margin(a, b) <= 0) || Margin(a, b) != -Margin(b, a) {
			t.Fatalf("the margins are %v and %v", Margin(a, b), Margin(b, a))
		}
	})
}

func TestACircleStaysOnTheFrontierUntilItIsBeaten(t *testing.T) {
	a, b, c := vector(1, missing, 0), vector(0, 1, missing), vector(missing, 0, 1)
	if !Dominates(a, b) || !Dominates(b, c) || !Dominates(c, a) {
		t.Fatal("these should go round in a circle")
	}
	for _, test := range []struct {
		other Vector
		want  []int
	}{
		{vector(0, 0, 0), []int{0, 1, 2}},
		{vector(missing, missing, missing, 1), []int{0, 1, 2, 3}},
		{vector(2), []int{3}},
	} {
		if got := Frontier([]Vector{a, b, c, test.other}); !slices.Equal(got, test.want) {
			t.Errorf("with %v the frontier is %v, want %v", test.other, got, test.want)
		}
	}
}

func TestTheFrontierIsNeverEmptyAndAnswersForEveryVector(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		vectors := population(t, missing)
		frontier := Frontier(vectors)
		var reached []Vector
		for i, v := range vectors {
			if slices.Contains(frontier, i) {
				reached = append(reached, v)
			} else if !dominated(v, vectors) {
				t.Fatalf("%d is not dominated, and not in %v", i, frontier)
			}
		}
		for range vectors {
			for _, v := range vectors {
				if dominated(v, reached) {
					reached = append(reached, v)
				}
			}
		}
		for i, v := range vectors {
			if !slices.Contains(frontier, i) && !dominated(v, reached) {
				t.Fatalf("no chain leads from %v to %d", frontier, i)
			}
		}
	})
}

func TestWithEveryCellTheFrontierIsWhatNothingDominates(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		vectors := population(t, 0)
		frontier, leads, led := Frontier(vectors), Leads(vectors), 0
		for i, v := range vectors {
			if slices.Contains(frontier, i) == dominated(v, vectors) {
				t.Fatalf("%d and the frontier %v", i, frontier)
			}
		}
		for _, i := range frontier {
			led += leads[i]
		}
		if led < 4 {
			t.Fatalf("the frontier leads on only %d of 4 cells", led)
		}
	})
}

func TestLeadsCountsTiesAndCommonDropsGaps(t *testing.T) {
	vectors := []Vector{vector(1, 0, 2, 0), vector(1, 1, 0, missing), vector(0, 0, missing, missing)}
	if got := Leads(vectors); !slices.Equal(got, []int{3, 2, 0}) {
		t.Errorf("on all cells: %v", got)
	}
	if got := Leads(Common(vectors)); !slices.Equal(got, []int{1, 2, 0}) {
		t.Errorf("on common cells: %v", got)
	}
}
