package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"tipster/eval"
	"tipster/lm/draft"
	"tipster/policy"
	"tipster/task"
)

const mostGroups = 30

// breakdowns splits the test by label, and by group or kind of Countdown problem.
func (r *record) breakdowns() (sections []section) {
	if len(r.Labels) > 0 {
		sections = append(sections, r.breakdown("label", func(e task.Example) string { return e.Target }))
	}
	rows := r.tested.base.Examples
	if slices.ContainsFunc(rows, func(e task.Example) bool { return e.Group != "" || len(e.Numbers) > 0 }) {
		sections = append(sections, r.breakdown("group", policy.RoutingFor(rows, 1).Cluster))
	}
	return sections
}

func (r *record) breakdown(kind string, nameOf func(task.Example) string) section {
	members := map[string][]int{}
	for i, row := range r.tested.base.Examples {
		name := cmp.Or(nameOf(row), "(none)")
		members[name] = append(members[name], i)
	}
	if len(members) < 2 {
		return section{}
	}
	names := slices.Sorted(maps.Keys(members))
	slices.SortStableFunc(names, func(a, b string) int { return len(members[b]) - len(members[a]) })
	s := section{ID: "by-" + kind, Title: "Results by " + kind}
	if len(names) > mostGroups {
		s.Remarks = []string{fmt.Sprintf("These are the %d largest of %s.", mostGroups, counted(len(names), kind))}
		names = names[:mostGroups]
	}
	metric := r.rowMetric()
	chart := ranges{name: s.ID, title: "Test " + metric.Name + " by " + kind, of: kind, measure: metric.Name, keys: []key{baseKey},
		caption: "Few rows make a wide interval, and among many " + kind + "s some will differ by chance."}
	gains := ranges{name: "gain-" + s.ID, title: "Gain by " + kind, of: kind, measure: "gain in " + metric.Name, keys: []key{{"paired gain", blue}}, differences: true,
		caption: "The learned prompt less the base prompt, on the same rows."}
	s.Table = &table{Header: []string{"", "Rows", "Base prompt"}}
	if !r.result.BaseKept {
		chart.keys, s.Table.Header = append(chart.keys, learnedKey), append(s.Table.Header, "Learned prompt", "Gain (95% interval)")
	}
	for _, name := range names {
		base, learned := rowsOf(r.tested.base, members[name]), rowsOf(r.tested.learned, members[name])
		estimates := []eval.Estimate{base.Estimate(metric), learned.Estimate(metric)}
		gain := learned.GainOver(base, metric)
		cells := []string{number(base.Rows()), score(estimates[0].Score), score(estimates[1].Score), withSpan(signed, gain)}
		name = draft.Excerpt(name, shownCharacters)
		chart.rows = append(chart.rows, rangeRow{name, base.Rows(), estimates[:len(chart.keys)]})
		gains.rows = append(gains.rows, rangeRow{name, base.Rows(), []eval.Estimate{gain}})
		s.Table.Rows = append(s.Table.Rows, tableRow{Name: name, Cells: cells[:len(s.Table.Header)-1]})
	}
	if s.Figures = []Figure{chart.figure()}; !r.result.BaseKept {
		s.Figures = append(s.Figures, gains.figure())
	}
	return s
}

func rowsOf(sheet eval.Sheet, rows []int) eval.Sheet {
	part := eval.Sheet{Examples: make([]task.Example, 0, len(rows)), Outcomes: make([][]eval.Outcome, 0, len(rows))}
	for _, i := range rows {
		part.Examples, part.Outcomes = append(part.Examples, sheet.Examples[i]), append(part.Outcomes, sheet.Outcomes[i])
	}
	return part
}
