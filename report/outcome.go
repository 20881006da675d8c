package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"tipster/eval"
	"tipster/lm/draft"
	"tipster/teach"
)

var (
	baseKey    = key{"base prompt", grey}
	learnedKey = key{"learned prompt", blue}
)

// outcome is the gain, in words and figures.
func (r *record) outcome() section {
	s, result := section{ID: "result", Title: "Result"}, r.result
	if result == nil {
		s.Verdict = r.unfinished()
		return s
	}
	base, learned := r.sides()
	s.Verdict = verdictOn(result, r.metricName(), base.name, learned.name)
	chart := ranges{name: "score", title: "Test score", of: "prompt", measure: r.metricName(), keys: []key{{"test", blue}}}
	add := func(name string, e eval.Estimate) {
		chart.rows = append(chart.rows, rangeRow{name, result.N, []eval.Estimate{e}})
	}
	if add(base.name, result.Base.Estimate); !result.BaseKept {
		add(learned.name, result.Learned.Estimate)
	}
	if result.SingleBest != nil {
		add("single best (not deployable)", result.SingleBest.Estimate)
	}
	chart.caption = "The intervals cover the choice of test rows, and not the seed: another seed may learn something else."
	s.Figures = []Figure{chart.figure()}
	if !result.BaseKept {
		s.Figures = append(s.Figures, ranges{
			name: "gain", title: "Gain over the " + base.name, of: "prompt", measure: "gain in " + r.metricName(), differences: true,
			caption: "Both answered the same rows. Judge by this interval, not by whether the two scores' intervals overlap.",
			keys:    []key{{"paired gain", blue}}, rows: []rangeRow{{learned.name, result.N, []eval.Estimate{gainOf(result)}}},
		}.figure())
	}
	s.Table = metricsTable(result, base.name, learned.name)
	if result.Majority != nil {
		s.Remarks = append(s.Remarks, fmt.Sprintf("Always giving the commonest training label would score %s.", score(*result.Majority)))
	}
	if drawn := result.Sampled; drawn != nil {
		s.Remarks = append(s.Remarks, fmt.Sprintf("The mean of %s, drawn with no selection, is %s (SD %s).", counted(len(drawn.Each), "sampled prompt"), score(drawn.Mean), score(drawn.SD)))
	}
	if r.tested.lacking != "" {
		s.Remarks = append(s.Remarks, r.tested.lacking)
	}
	return s
}

func gainOf(result *teach.Result) eval.Estimate {
	return eval.Estimate{Score: result.Gain, CI: result.GainCI}
}

func verdictOn(result *teach.Result, metric, base, learned string) *verdict {
	rows := counted(result.N, "test row")
	v := &verdict{Tiles: []tile{{capital(base), score(result.Base.Score), span(score, result.Base.CI)}}}
	if result.BaseKept {
		v.Headline = "The base prompt is kept, so there is no gain."
		v.Detail = fmt.Sprintf("No other prompt was chosen over it. Its %s is %s on %s, with a 95%% interval of %s.", metric, score(result.Base.Score), rows, span(score, result.Base.CI))
		return v
	}
	v.Tiles = append(v.Tiles, tile{capital(learned), score(result.Learned.Score), span(score, result.Learned.CI)}, tile{"Gain", signed(result.Gain), span(signed, result.GainCI)})
	v.Detail = fmt.Sprintf("On %s, %s went from %s to %s. The change is %s, with a 95%% interval of %s",
		rows, metric, score(result.Base.Score), score(result.Learned.Score), signed(result.Gain), span(signed, result.GainCI))
	switch {
	case result.GainCI.Contains(0):
		v.Tone, v.Headline = unsure, "The test does not show that the "+learned+" is better."
		v.Detail += ". That includes zero, so the change may be chance."
	case result.Gain < 0:
		v.Tone, v.Headline = bad, "The "+learned+" is worse than the "+base+"."
		v.Detail += ", all of it below zero. Keep the " + base + "."
	default:
		v.Tone, v.Headline = good, "The "+learned+" is better than the "+base+"."
		v.Detail += ", all of it above zero."
	}
	return v
}

func (r *record) unfinished() *verdict {
	detail := fmt.Sprintf("It has no test result, and this is what there is so far: %s and %s in %s.", counted(r.stepsTaken(), "step"), counted(r.calls, "student call"), duration(r.seconds))
	if r.stopped != "" {
		detail += fmt.Sprintf(" It stopped in the phase %s: %s.", r.phase, draft.Excerpt(r.stopped, shownCharacters))
	} else {
		detail += fmt.Sprintf(" It is still in the phase %s, or was killed there.", cmp.Or(r.phase, teach.Preparing))
	}
	return &verdict{Tone: unsure, Headline: "This run is unfinished.", Detail: detail}
}

func (h history) stepsTaken() int {
	if len(h.steps) == 0 {
		return 0
	}
	return int(h.steps[len(h.steps)-1]["step"])
}

func metricsTable(result *teach.Result, base, learned string) *table {
	if len(result.Base.Metrics) < 2 {
		return nil
	}
	t := &table{Header: []string{"Metric", capital(base)}}
	if !result.BaseKept {
		t.Header = append(t.Header, capital(learned))
	}
	for _, name := range slices.Sorted(maps.Keys(result.Base.Metrics)) {
		cells := []string{score(result.Base.Metrics[name]), score(result.Learned.Metrics[name])}
		t.Rows = append(t.Rows, tableRow{Name: name, Cells: cells[:len(t.Header)-1]})
	}
	return t
}

func (r *record) notes() section {
	if r.result == nil || len(r.result.Notes) == 0 {
		return section{}
	}
	return section{ID: "notes", Title: "Notes", Points: r.result.Notes}
}

func (r *record) subtitle() string {
	text := r.Method + " · " + r.Student
	if r.result == nil {
		return text + " · unfinished"
	}
	return fmt.Sprintf("%s · %s in %s", text, counted(r.result.Steps, "step"), duration(r.result.Seconds))
}

func (r *record) facts() section {
	facts := []field{
		{Name: "Task", Text: r.Task}, {Name: "Method", Text: r.Method}, {Name: "Preset", Text: r.Preset}, {Name: "Verifier", Text: r.Verifier},
		{Name: "Student", Text: r.Student}, {Name: "Teacher", Text: r.Teacher}, {Name: "Mutator", Text: r.Mutator}, {Name: "Judge", Text: r.Judge},
		{Name: "Budget", Text: r.Budget}, {Name: "Seed", Text: fmt.Sprint(r.Seed)}, {Name: "Base prompt", Text: draft.Excerpt(r.BasePrompt, 4*shownCharacters)},
	}
	if r.result != nil {
		facts = append(facts, field{Name: "Student calls", Text: number(r.result.Rollouts)})
	}
	facts = append(facts, r.trainingFacts()...)
	facts = slices.DeleteFunc(facts, func(f field) bool { return f.Text == "" })
	return section{ID: "settings", Title: "Settings", Facts: facts, Remarks: []string{"run.toml has every setting."}}
}

func duration(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}
