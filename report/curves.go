package report

import (
	"slices"
)

const testCurveCaption = "The test split, scored along the way. Nothing was chosen by it."

// lineOf is one number of the events that have it, against another.
func lineOf(moments []moment, k key, x, y string) series {
	s := series{key: k}
	for _, m := range moments {
		if value, found := m[y]; found {
			s.points = append(s.points, point{x: m.value(x), y: value})
		}
	}
	return s
}

// training is the curves that the run's events have numbers for.
func (r *record) training() section {
	line := func(name string, p paint, y string) series { return lineOf(r.steps, key{name, p}, "step", y) }
	const mean = "mean of the step's prompts"
	plots := []plot{
		{name: "reward", title: "Reward", y: "reward", series: []series{line("best of the step", orange, "best_reward"), line(mean, blue, "reward")},
			caption: "What the method tries to raise. It is measured on each step's training rows, so it is noisy."},
		{name: "training-score", title: "Training score", y: "score", series: []series{line("leading prompt", orange, "best_score"), line(mean, blue, "score")},
			caption: "The verifier's score on training rows. Under the exact reward it is the probability of the right label or, where auto calibrates, the share of rows on which that is the likeliest."},
		{name: "kl", title: "KL from the untrained teacher", y: "nats", series: []series{line("KL", blue, "kl")},
			caption: "How far training has moved the teacher, in nats a token."},
		{name: "entropy", title: "Entropy", y: "nats", series: []series{line("entropy", blue, "entropy")},
			caption: "How varied the teacher's writing is, in nats a token. Near zero, it tries nothing new."},
		{name: "length", title: "Length", y: "tokens", series: []series{line("length", blue, "tip_tokens")},
			caption: "The mean tokens that the teacher wrote for a prompt."},
		{name: "frontier-size", title: "Size of the frontier", y: "prompts", series: []series{line("frontier", blue, "frontier")},
			caption: "The prompts that each step could draw its parent from."},
		{name: "test-curve", title: "Test score during training", y: "score", series: r.testLines(),
			caption: testCurveCaption},
	}
	if r.tunes() {
		plots = r.tuningPlots()
	}
	var figures []Figure
	for _, p := range plots {
		p.x = "step"
		figures = append(figures, p.figures()...)
	}
	if len(figures) == 0 {
		return section{}
	}
	return section{ID: "training", Title: "Training", Figures: figures}
}

func (r *record) testLines() []series {
	lines := []series{lineOf(r.testCurve, key{"test score", blue}, "step", "score")}
	if slices.ContainsFunc(r.testCurve, func(m moment) bool { return m["sd"] > 0 }) {
		above, below := series{key: key{"one SD above", grey}}, series{key: key{"one SD below", grey}}
		for _, m := range r.testCurve {
			above.points = append(above.points, point{x: m["step"], y: m["score"] + m["sd"]})
			below.points = append(below.points, point{x: m["step"], y: m["score"] - m["sd"]})
		}
		lines = append([]series{above, below}, lines...)
	}
	return lines
}

// passAt needs several samples of a row: pass@1 alone is the accuracy.
func (r *record) passAt() section {
	if r.result == nil || len(r.result.Learned.PassAt) < 2 {
		return section{}
	}
	base, learned := r.sides()
	p := plot{name: "pass-at-k", title: "pass@k", x: "k", y: "pass@k", series: []series{passAtLine(base, r.result.Base.PassAt)},
		caption: passAtCaption}
	if !r.result.BaseKept {
		p.series = append(p.series, passAtLine(learned, r.result.Learned.PassAt))
	}
	return section{ID: "pass-at-k", Title: "pass@k", Figures: p.figures()}
}
