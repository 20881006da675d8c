package teach

import (
	"context"

	"tipster/eval"
	"tipster/method"
	"tipster/task"
)

// traceCurve tests what the method would deploy now, if a point of the curve is due.
func (l *lesson) traceCurve(ctx context.Context) (err error) {
	if l.TestEvery == 0 || l.progress.Step%l.TestEvery != 0 {
		return nil
	}
	var policies []task.Policy
	if sampler, ok := l.search.(method.Sampler); ok {
		if policies, err = sampler.Sample(ctx, max(1, l.SampledPrompts)); err != nil {
			return err
		}
	} else {
		policies = []task.Policy{l.leader(l.candidates())}
	}
	e := l.evaluator
	if l.method.Tunes {
		e = e.Tuned(l.env.Trainee.Current)
	}
	l.recordAs = "curve"
	defer func() { l.recordAs = "" }()
	rows := l.Task.Test[:l.plannedTestRows()]
	sheets, err := e.Sample(ctx, eval.Grid(policies, rows), 0, l.TestSamples)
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
