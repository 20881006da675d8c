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
	policies := slices.Concat([]task.Policy{l.evaluator.Base(), chosen}, side.sampled, side.parts)
	sheets, err := l.measureTest(len(policies), sizes.testRows, func(rows []task.Example) ([]eval.Sheet, error) {
		return l.evaluator.Sample(ctx, eval.Grid(policies, rows), 0, l.TestSamples)
	})
	if err != nil {
		return nil, err
	}
	result, err := l.compare(sheets, chosen.ID() == policies[0].ID())
	if err != nil {
		return nil, err
	}
	switch chosen := chosen.(type) {
	case task.Prompt:
		result.Prompt, result.Demonstrations = chosen.Instruction, chosen.Demonstrations
		result.Placement, result.Frame = chosen.Placement, chosen.Frame
		if result.Placement == "" && l.Task.Placement == task.Each {
			result.Placement = task.Each
		}
		result.PromptTokens, result.BaseTokens = l.standings.Winner.Tokens, l.standings.Base.Tokens
		l.noteSpellings(chosen)
	case policy.Varying:
		result.Prompt, result.Policy = chosen.String(), chosen.Kind()
		l.send(l.event("tested").Strs("prompts", sheets[1].Prompts))
	}
	summaries := l.summarize(sheets[2:])
	result.Sampled = sampledOf(summaries[:len(side.sampled)])
	for _, part := range summaries[len(side.sampled):] {
		if result.SingleBest == nil || part.Score > result.SingleBest.Score {
			result.SingleBest = &part
		}
	}
	return l.conclude(result), nil
}

// noteSpellings is for those who send the prompt themselves, and compare its replies with their labels.
func (l *lesson) noteSpellings(chosen task.Prompt) {
	for _, turn := range chosen.Demonstrations {
		if label, _ := l.Task.AsLabel(turn.Output); label != turn.Output && !l.Task.RankLabels {
			l.note("This prompt has the student write labels in another way, such as %q for %q. tipster apply gives them as you spell them; "+
				"if you send the prompt yourself, ignore case, surrounding space and a final full stop in its replies.", turn.Output, label)
			return
		}
	}
}

// compare begins a result from the first two sheets: the base's, and that of what was learned.
func (l *lesson) compare(sheets []eval.Sheet, baseKept bool) (*Result, error) {
	t, summaries := l.Task, l.summarize(sheets[:2])
	result := &Result{
		Method: l.Method, Metric: t.Metric.Name, Base: summaries[0], Learned: summaries[1], N: sheets[0].Rows(),
		Steps: l.progress.Step, BaseKept: baseKept,
	}
	if !baseKept { // a prompt's gain over itself is 0 for certain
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
	return result, nil
}

func (l *lesson) conclude(result *Result) *Result {
	if l.reportsCurve() {
		result.Sampled = sampledOf(slices.Concat(l.curve[max(0, len(l.curve)-l.ReportLast):]...))
	}
	l.noteDoubts(result)
	result.Revision = l.revision
	result.Rollouts, result.Seconds, result.Notes = l.budget.Calls(), l.budget.Elapsed().Seconds(), l.notes
	return result
}

// measureTest adds rows for as long as they can be paid for. No score has a say in how many.
func (l *lesson) measureTest(count int, testRows func(done int) int, measure func([]task.Example) ([]eval.Sheet, error)) ([]eval.Sheet, error) {
	sheets := make([]eval.Sheet, count)
	for done := 0; ; done = sheets[0].Rows() {
		rows := testRows(done)
		if done > 0 && rows-done <= done/8 && (rows < len(l.Task.Test) || rows == done) {
			return sheets, nil
		}
		if done == 0 && l.budget.Timed() && !l.WholeSplits {
			rows = min(rows, max(fewestTestRows, rows/3)) // to learn the speed of these policies
		}
		more, err := measure(l.Task.Test[done:rows])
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

// overrun is the share of a budget past which the user is told that it did not hold.
const overrun = 1.1

func (l *lesson) noteDoubts(r *Result) {
	learned, base := "this prompt", "the base prompt"
	if l.method.Tunes {
		learned, base = "the tuned student", "the starting student"
	}
	switch {
	case r.BaseKept:
	case r.GainCI.Contains(0):
		l.note("The gain's interval includes zero: the test does not show that %s is better than %s.", learned, base)
	case r.Gain < 0:
		l.note("T%s is worse than %s on the test; keep %[2]s.", learned[1:], base)
	}
	if r.Majority != nil && r.Learned.Score <= *r.Majority {
		l.note("Always giving the commonest label would score %.2f, which %s does not beat.", *r.Majority, learned)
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
