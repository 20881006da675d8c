package report

import (
	"cmp"
	"maps"
	"slices"

	"tipster/eval"
	"tipster/policy"
	"tipster/task"
)

const (
	mostGroups = 30 // of one kind
	byOperands = "operand count"
)

// Group is some of a test's rows.
type Group struct {
	By, Name string
	Rows     []int
}

// Of gives the group's part of a sheet.
func (g Group) Of(sheet eval.Sheet) eval.Sheet {
	part := eval.Sheet{Examples: make([]task.Example, 0, len(g.Rows)), Outcomes: make([][]eval.Outcome, 0, len(g.Rows))}
	for _, i := range g.Rows {
		part.Examples, part.Outcomes = append(part.Examples, sheet.Examples[i]), append(part.Outcomes, sheet.Outcomes[i])
	}
	return part
}

func operandCount(e task.Example) string { return counted(len(e.Numbers), "number") }

// Groups parts rows by the group column or, if they are Countdown problems, by how many numbers they
// have and then again by the router's clusters. Other rows have no groups.
func Groups(rows []task.Example) []Group {
	switch routing := policy.RoutingFor(rows, 1); routing.By {
	case policy.ByGroup:
		return largest(groupsBy("group", rows, routing.Cluster))
	case policy.ByCountdown:
		clusters := groupsBy("cluster", rows, routing.Cluster)
		slices.SortFunc(clusters, func(a, b Group) int { // any member places its cluster
			x, y := rows[a.Rows[0]], rows[b.Rows[0]]
			return cmp.Or(len(x.Numbers)-len(y.Numbers), len(x.Target)-len(y.Target), cmp.Compare(x.Target, y.Target))
		})
		return slices.Concat(groupsBy(byOperands, rows, operandCount), clusters)
	}
	return nil
}

// groupsBy is in the order of the names. A single group says nothing, and is left out.
func groupsBy(kind string, rows []task.Example, nameOf func(task.Example) string) (groups []Group) {
	members := map[string][]int{}
	for i, row := range rows {
		name := cmp.Or(nameOf(row), "(none)")
		members[name] = append(members[name], i)
	}
	if len(members) < 2 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		groups = append(groups, Group{kind, name, members[name]})
	}
	return groups
}

func largest(groups []Group) []Group {
	slices.SortStableFunc(groups, func(a, b Group) int { return len(b.Rows) - len(a.Rows) })
	return groups[:min(len(groups), mostGroups)]
}
