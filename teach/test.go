package teach

import (
	"context"
	"slices"

	"tipster/eval"
	"tipster/method"
	"tipster/policy"
	"tipster/task"
)

// sideline is what the test also measures, for the papers' figures. None of it is deployed.
type sideline struct {
	sampled, parts []task.Policy
}

func (l *lesson) sideline(ctx context.Context) (s sideline, err error) {
	if composite, ok := l.search.(method.Composite); ok && l.SingleBest {
		s.parts = composite.Parts()
	}
	if sampler, ok := l.search.(method.Sampler); ok && l.SampledPrompts > 0 && !l.reportsCurve() {
		s.sampled, err = sampler.Sample(ctx, l.SampledPrompts)
	}
	return s, err
}

// test reads the test split, for the base prompt and the chosen one.
func (l *lesson) test(ctx context.Context, chosen task.Policy, side sideline, sizes heldOut) (*Result, error) {
	l.enter(Testing)
	base, t := l.evaluator.Base(), l.Task
	sheets, err := l.measureTest(ctx, slices.Concat([]task.Policy{base, chosen}, side.sampled, side.parts), sizes)
	if err != nil {
		return nil, err
	}
	summaries := l.summarize(sheets)
	result := &Result{
		Method: l.Method, Metric: t.Metric.Name, Base: summaries[0], Learned: summaries[1], N: sheets[0].Rows(),
		Steps: l.progress.Step, BaseKept: chosen.ID() == base.ID(),
	}
	switch chosen := chosen.(type) {
	case task.Prompt:
		result.Prompt, result.Demonstrations = chosen.Instruction, chosen.Demonstrations
	case policy.Varying:
		result.Prompt, result.Policy = chosen.String(), chosen.Kind()
		l.send(l.event("tested").Strs("prompts", sheets[1].Prompts))
	}
	if !result.BaseKept { // a prompt's gain over itself is 0 for certain
		gain := sheets[1].GainOver(sheets[0], t.Metric)
		result.Gain, result.GainCI = gain.Score, gain.CI
	}
	if len(t.Labels) > 0 {
		majority, err := eval.Majority(t.Verifier, t.Train, sheets[0].Examples)
		if err != nil {
			return nil, err
		}
		result.Majority = new(majority.Value(t.Metric))
	}
	result.Sampled = sampledOf(summaries[2:][:len(side.sampled)])
	if l.reportsCurve() {
		result.Sampled = sampledOf(slices.Concat(l.curve[max(0, len(l.curve)-l.ReportLast):]...))
	}
	for _, part := range summaries[2+len(side.sampled):] {
		if result.SingleBest == nil || part.Score > result.SingleBest.Score {
			result.SingleBest = &part
		}
	}
	l.noteDoubts(result)
	result.Rollouts, result.Seconds, result.Notes = l.budget.Calls(), l.budget.Elapsed().Seconds(), l.notes
	return result, nil
}

// measureTest adds rows for as long as they can be paid for. No score has a say in how many.
func (l *lesson) measureTest(ctx context.Context, policies []task.Policy, sizes heldOut) ([]eval.Sheet, error) {
	sheets := make([]eval.Sheet, len(policies))
	for done := 0; ; done = sheets[0].Rows() {
		rows := sizes.testRows(done)
		if done > 0 && rows-done <= done/8 && (rows < len(l.Task.Test) || rows == done) {
			return sheets, nil
		}
		if done == 0 && l.budget.Timed() && !l.WholeSplits {
			rows = min(rows, max(fewestTestRows, rows/3)) // to learn the speed of these policies
		}
		more, err := l.evaluator.Sample(ctx, eval.Grid(policies, l.Task.Test[done:rows]), 0, l.TestSamples)
		if err != nil {
			return nil, err
		}
		for i := range sheets {
			sheets[i] = sheets[i].Join(more[i])
		}
	}
}

func (l *lesson) summarize(sheets []eval.Sheet) []eval.Summary {
	summaries := make([]eval.Summary, len(sheets))
	for i, sheet := range sheets {
		summaries[i] = sheet.Summarize(l.Task.Verifier, l.Task.Metric)
	}
	return summaries
}

// traceCurve tests what the method would deploy now, if a point of the curve is due.
func (l *lesson) traceCurve(ctx context.Context) (err error) {
	if l.TestEvery == 0 || l.progress.Step%l.TestEvery != 0 {
		return nil
	}
	policies := []task.Policy{l.evaluator.Base()}
	if sampler, ok := l.search.(method.Sampler); ok {
		if policies, err = sampler.Sample(ctx, max(1, l.SampledPrompts)); err != nil {
			return err
		}
	} else if candidates := l.candidates(); len(candidates) > 0 {
		policies[0] = candidates[0].Policy
	}
	l.tracing = true
	defer func() { l.tracing = false }()
	rows := l.Task.Test[:l.plannedTestRows()]
	sheets, err := l.evaluator.Sample(ctx, eval.Grid(policies, rows), 0, l.TestSamples)
	if err != nil {
		return err
	}
	point := sampledOf(l.summarize(sheets))
	l.curve = append(l.curve, point.Each)
	l.send(l.event("curve").Int("step", l.progress.Step).Int("n", len(rows)).Float64("score", point.Mean).Float64("sd", point.SD))
	return nil
}

// reportsCurve says that the sampled figure is taken from the last points of the curve.
func (l *lesson) reportsCurve() bool { return l.ReportLast > 0 && len(l.curve) > 0 }

// overrun is the share of a budget past which the user is told that it did not hold.
const overrun = 1.1

func (l *lesson) noteDoubts(r *Result) {
	switch {
	case r.BaseKept:
	case r.GainCI.Contains(0):
		l.note("The gain's interval includes zero: the test does not show that this prompt is better than the base prompt.")
	case r.Gain < 0:
		l.note("This prompt is worse than the base prompt on the test; keep the base prompt.")
	}
	if r.Majority != nil && r.Learned.Score <= *r.Majority {
		l.note("Always giving the commonest label would score %.2f, which this prompt does not beat.", *r.Majority)
	}
	if r.SingleBest != nil {
		l.note("The single best part was picked by its test score, so it is not deployable and its figure flatters it.")
	}
	if misfits := l.evaluator.Misfits(); misfits > 0 {
		l.note("%d calls scored 0 because a written prompt and the row did not fit the student's context.", misfits)
	}
	if spent := l.budget.Spent(); spent > overrun {
		l.note("The run took %s, over its budget of %s: the models ran slower than first measured.", l.budget.Describe(spent), l.Budget)
	}
}
