package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tipster/eval"
	"tipster/verifier"
)

// comparison sorts runs by their test. Only those that share one are set against each other.
type comparison struct {
	heats      []*heat
	unfinished []string
}

// testKind is all that must be the same for two scores to mean the same.
type testKind struct {
	rows, metric string
	verdicts
}

type verdicts struct {
	verifier, rubric, judge string
	matchCase, lastAnswer   bool
}

// heat is the runs of one test.
type heat struct {
	testKind
	entries []entry
	// The first run whose rows could be rebuilt is the one that the others are paired with.
	reference      string
	referenceSheet eval.Sheet
}

// entry is what is kept of a run, so that many can be compared without holding their rollouts.
type entry struct {
	name, link, task, student string
	n                         int
	base, learned, gain       eval.Estimate
	baseKept, tunes           bool
	progress                  series
	paired                    *rangeRow
}

func (c *comparison) add(r *record, link string) {
	if r.result == nil {
		c.unfinished = append(c.unfinished, r.name)
		return
	}
	kind := testKind{cmp.Or(r.Hashes["test"], r.dir), r.metricName(), verdicts{r.Verifier, r.Hashes["rubric"], r.Judge, r.MatchCase, r.LastAnswer}}
	if kind.rubric != "" {
		kind.verifier = verifier.Kind(r.Verifier) // the same rubric may lie elsewhere
	}
	at := slices.IndexFunc(c.heats, func(h *heat) bool { return h.testKind == kind })
	if at < 0 {
		at, c.heats = len(c.heats), append(c.heats, &heat{testKind: kind})
	}
	h, result := c.heats[at], r.result
	e := entry{
		tunes: r.tunes(), name: r.name, link: link + "-top", task: r.Task, student: r.Student, n: result.N, baseKept: result.BaseKept,
		base: result.Base.Estimate, learned: result.Learned.Estimate, gain: gainOf(result),
		progress: lineOf(r.steps, key{name: r.name}, "calls", "score"),
	}
	switch sheet, metric, ok := r.learnedSheet(); {
	case !ok:
	case h.reference == "":
		h.reference, h.referenceSheet = r.name, sheet
	default:
		n := min(sheet.Rows(), h.referenceSheet.Rows())
		e.paired = &rangeRow{r.name, n, []eval.Estimate{firstRows(sheet, n).GainOver(firstRows(h.referenceSheet, n), metric)}}
	}
	h.entries = append(h.entries, e)
}

func firstRows(sheet eval.Sheet, n int) eval.Sheet {
	return eval.Sheet{Examples: sheet.Examples[:n], Outcomes: sheet.Outcomes[:n]}
}

// differences says how the tests differ.
func (c *comparison) differences() (ways []string) {
	add := func(way string, differs func(a, b testKind) bool) {
		if slices.ContainsFunc(c.heats, func(h *heat) bool { return differs(h.testKind, c.heats[0].testKind) }) {
			ways = append(ways, way)
		}
	}
	add("on different rows", func(a, b testKind) bool { return a.rows != b.rows })
	add("by different metrics", func(a, b testKind) bool { return a.metric != b.metric })
	add("with different verifiers or verifier settings", func(a, b testKind) bool { return a.verdicts != b.verdicts })
	return ways
}

func (c *comparison) sections() []section {
	var points []string
	runs := len(c.unfinished)
	for _, h := range c.heats {
		runs += len(h.entries)
	}
	if len(c.heats) > 1 {
		points = append(points, "These runs were tested "+strings.Join(c.differences(), ", ")+". Each test has its own table, and scores in different tables cannot be compared.")
	}
	if len(c.unfinished) > 0 {
		points = append(points, "Unfinished, and so not compared: "+strings.Join(c.unfinished, ", ")+".")
	}
	if runs > mostInFull {
		points = append(points, fmt.Sprintf("With more than %d runs, each is shown in brief. A report on one run has the rest.", mostInFull))
	}
	var sections []section
	if len(points) > 0 {
		sections = append(sections, section{ID: "overview", Title: "Read this first", Points: points})
	}
	for i, h := range c.heats {
		s := h.section(fmt.Sprint("comparison-", i+1))
		if len(c.heats) > 1 {
			s.Title = fmt.Sprintf("Test %d: %s", i+1, s.Title)
		}
		sections = append(sections, s)
	}
	return sections
}
