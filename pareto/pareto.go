// Package pareto compares prompts by their reward on each problem, or cell, and not by their mean
// (GEPA, Agrawal et al. 2025; Learning to Teach, section 3.5).
//
// Two prompts are compared only on the cells that both have. Dominance is therefore not transitive,
// and can go round in a circle.
package pareto

import (
	"cmp"
	"iter"
	"slices"
)

// Cell is the reward on one problem. Higher is better.
type Cell struct {
	ID    int
	Value float64
}

// Vector is the cells on which a prompt was scored, in order of ID.
type Vector []Cell

func (v Vector) find(id int) (at int, found bool) {
	return slices.BinarySearchFunc(v, id, func(c Cell, id int) int { return cmp.Compare(c.ID, id) })
}

// Has reports whether v has the cell.
func (v Vector) Has(id int) bool {
	_, found := v.find(id)
	return found
}

// Set adds a cell, or replaces its value.
func (v *Vector) Set(id int, value float64) {
	if at, found := v.find(id); found {
		(*v)[at].Value = value
	} else {
		*v = slices.Insert(*v, at, Cell{id, value})
	}
}

// Shared yields the values of a and of b on each cell that both have.
func Shared(a, b Vector) iter.Seq2[float64, float64] {
	return func(yield func(float64, float64) bool) {
		for i, j := 0, 0; i < len(a) && j < len(b); {
			switch {
			case a[i].ID < b[j].ID:
				i++
			case a[i].ID > b[j].ID:
				j++
			case !yield(a[i].Value, b[j].Value):
				return
			default:
				i, j = i+1, j+1
			}
		}
	}
}

// WeaklyDominates reports whether a and b share a cell, and a is at least as good on all that they share.
func WeaklyDominates(a, b Vector) bool {
	shared := false
	for x, y := range Shared(a, b) {
		if x < y {
			return false
		}
		shared = true
	}
	return shared
}

// Dominates reports whether a is at least as good as b on every shared cell, and better on one.
func Dominates(a, b Vector) bool { return WeaklyDominates(a, b) && !WeaklyDominates(b, a) }

// Margin is how far a is ahead of b, in the mean over shared cells. It is 0 if they share none.
func Margin(a, b Vector) float64 {
	var sum, cells float64
	for x, y := range Shared(a, b) {
		sum, cells = sum+x-y, cells+1
	}
	return sum / max(1, cells)
}
