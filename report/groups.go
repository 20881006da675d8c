package report

import (
	"cmp"
	"maps"
	"slices"

	"tipster/eval"
	"tipster/policy"
	"tipster/task"
)

// MostGroups is how many groups of one kind are shown.
const MostGroups = 30

// Group is some of a test's rows.
type Group struct {
	By, Name string
	Rows     []int
}

// Of gives the group's part of a sheet.
func (g Group) Of(sheet eval.Sheet) eval.Sheet { return rowsOf(sheet, g.Rows) }

// Groups parts rows by the group column or, if they are Countdown problems, by how many numbers they
// have and then again by the router's clusters. Other rows have no groups.
func Groups(rows []task.Example) []Group {
	switch routing := policy.RoutingFor(rows, 1); routing.By {
	case policy.ByGroup:
		return largest(groupsBy("group", rows, routing.Cluster))
	case policy.ByCountdown:
		operands := func(e task.Example) string { return counted(len(e.Numbers), "number") }
		return slices.Concat(groupsBy("operand count", rows, operands), groupsBy("cluster", rows, routing.Cluster))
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
	return groups[:min(len(groups), MostGroups)]
}
