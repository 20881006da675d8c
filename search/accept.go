package search

import (
	"context"
	"slices"

	"tipster/pareto"
	"tipster/task"
)

// panelBatches make the panel: the rows that every child must do well on to be accepted by a race.
// As all parents have met them, their cells can be compared.
const panelBatches = 2

// finalists is how many of a step's children go on to the panel.
func finalists(children int) int { return (children + 3) / 4 }

func cellsOf(members []*member) []pareto.Vector {
	vectors := make([]pareto.Vector, len(members))
	for i, m := range members {
		vectors[i] = m.cells
	}
	return vectors
}

func (r *reflection) frontier() (frontier []*member) {
	for _, i := range pareto.Frontier(cellsOf(r.accepted)) {
		frontier = append(frontier, r.accepted[i])
	}
	return frontier
}

func (r *reflection) drawParent(frontier []*member) *member {
	weights := make([]float64, len(frontier))
	if r.ParentChoice == "leads" {
		for i, leads := range pareto.Leads(pareto.Common(cellsOf(frontier))) {
			weights[i] = float64(leads)
		}
	}
	return frontier[r.Spin(weights)]
}

// judge scores the children beside their parent, and gives those that join the population.
func (r *reflection) judge(ctx context.Context, parent *member, children []*member) ([]*member, error) {
	passing, err := r.heat(ctx, parent, children, r.rows())
	if err != nil || r.Accept != "race" {
		return passing, err
	}
	return r.heat(ctx, parent, best(passing, finalists(r.GroupSize)), r.panel)
}

// heat gives the children that pass after some more rows, and rejects the others.
func (r *reflection) heat(ctx context.Context, parent *member, children []*member, rows []task.Example) (passing []*member, _ error) {
	if len(children) == 0 {
		return nil, nil
	}
	if err := r.measure(ctx, append([]*member{parent}, children...), rows); err != nil {
		return nil, err
	}
	for _, child := range children {
		if child.rejected = !r.passes(child, parent); !child.rejected {
			passing = append(passing, child)
		}
	}
	return passing, nil
}

func (r *reflection) passes(child, parent *member) bool {
	switch r.Accept {
	case "frontier": // section 3.5
		return !slices.ContainsFunc(r.accepted, func(m *member) bool { return pareto.Dominates(m.cells, child.cells) })
	case "parent": // Algorithm 3
		return pareto.WeaklyDominates(child.cells, parent.cells)
	}
	// While nothing is right, only a child that ties can carry the search on.
	return pareto.Margin(child.cells, parent.cells) > 0 || parent.scores == 0
}
