package pareto

import (
	"slices"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// Frontier lists, in order, the vectors that nothing dominates. Those that dominate one another in a
// circle count as one, and stay unless one from outside dominates any of them. So the frontier of a
// population is never empty.
func Frontier(vectors []Vector) []int {
	dominance := simple.NewDirectedGraph()
	for i := range vectors {
		dominance.AddNode(simple.Node(i))
	}
	for i, a := range vectors {
		for j, b := range vectors {
			if Dominates(a, b) {
				dominance.SetEdge(simple.Edge{F: simple.Node(i), T: simple.Node(j)})
			}
		}
	}
	circle, beaten := make([]int, len(vectors)), make([]bool, len(vectors))
	for c, nodes := range topo.TarjanSCC(dominance) {
		for _, node := range nodes {
			circle[node.ID()] = c
		}
	}
	for edges := dominance.Edges(); edges.Next(); {
		if from, to := circle[edges.Edge().From().ID()], circle[edges.Edge().To().ID()]; from != to {
			beaten[to] = true
		}
	}
	var frontier []int
	for i, c := range circle {
		if !beaten[c] {
			frontier = append(frontier, i)
		}
	}
	return frontier
}

// Leads counts, for each vector, the cells on which no other is better: GEPA's weight of a parent.
func Leads(vectors []Vector) []int {
	best := map[int]float64{}
	for _, cell := range slices.Concat(vectors...) {
		if value, seen := best[cell.ID]; !seen || cell.Value > value {
			best[cell.ID] = cell.Value
		}
	}
	leads := make([]int, len(vectors))
	for i, v := range vectors {
		for _, cell := range v {
			if cell.Value == best[cell.ID] {
				leads[i]++
			}
		}
	}
	return leads
}

// Common cuts the vectors down to the cells that all of them have.
func Common(vectors []Vector) []Vector {
	common := make([]Vector, len(vectors))
	for i, v := range vectors {
		common[i] = slices.DeleteFunc(slices.Clone(v), func(c Cell) bool {
			return slices.ContainsFunc(vectors, func(other Vector) bool { return !other.Has(c.ID) })
		})
	}
	return common
}
