package report

import (
	"fmt"
	"slices"
	"strings"

	"tipster/eval"
	"tipster/lm/draft"
	"tipster/policy"
	"tipster/task"
)

// breakdowns splits the test by label, and by group or kind of Countdown problem.
func (r *record) breakdowns() (sections []section) {
	rows := r.tested.base.Examples
	if len(r.Labels) > 0 {
		sections = append(sections, r.breakdown("label", func(e task.Example) string { return e.Target }))
	}
	if slices.ContainsFunc(rows, func(e task.Example) bool { return len(e.Numbers) > 0 }) {
		sections = append(sections, r.breakdown(byOperands, operandCount))
	}
	if slices.ContainsFunc(rows, func(e task.Example) bool { return e.Group != "" || len(e.Numbers) > 0 }) {
		sections = append(sections, r.breakdown("group", policy.RoutingFor(rows, 1).Cluster))
	}
	return sections
}

func (r *record) breakdown(kind string, nameOf func(task.Example) string) section {
	groups := groupsBy(kind, r.tested.base.Examples, nameOf)
	if len(groups) == 0 {
		return section{}
	}
	s := section{ID: "by-" + strings.ReplaceAll(kind, " ", "-"), Title: "Results by " + kind}
	if len(groups) > mostGroups {
		s.Remarks = []string{fmt.Sprintf("These are the %d largest of %s.", mostGroups, counted(len(groups), kind))}
	}
	before, after := r.sides()
	metric := r.rowMetric()
	chart := ranges{name: s.ID, title: "Test " + metric.Name + " by " + kind, of: kind, measure: metric.Name, keys: []key{before},
		caption: "Few rows make a wide interval, and among many " + kind + "s some will differ by chance."}
	gains := ranges{name: "gain-" + s.ID, title: "Gain by " + kind, of: kind, measure: "gain in " + metric.Name, keys: []key{{"paired gain", blue}}, differences: true,
		caption: "The " + after.name + " less the " + before.name + ", on the same rows."}
	s.Table = &table{Header: []string{"", "Rows", capital(before.name)}}
	if !r.result.BaseKept {
		chart.keys, s.Table.Header = append(chart.keys, after), append(s.Table.Header, capital(after.name), "Gain (95% interval)")
	}
	for _, g := range largest(groups) {
		base, learned := g.Of(r.tested.base), g.Of(r.tested.learned)
		estimates := []eval.Estimate{base.Estimate(metric), learned.Estimate(metric)}
		gain := learned.GainOver(base, metric)
		cells := []string{number(base.Rows()), score(estimates[0].Score), score(estimates[1].Score), withSpan(signed, gain)}
		name := draft.Excerpt(g.Name, shownCharacters)
		chart.rows = append(chart.rows, rangeRow{name, base.Rows(), estimates[:len(chart.keys)]})
		gains.rows = append(gains.rows, rangeRow{name, base.Rows(), []eval.Estimate{gain}})
		s.Table.Rows = append(s.Table.Rows, tableRow{Name: name, Cells: cells[:len(s.Table.Header)-1]})
	}
	if s.Figures = []Figure{chart.figure()}; !r.result.BaseKept {
		s.Figures = append(s.Figures, gains.figure())
	}
	return s
}
