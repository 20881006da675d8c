package teach

import (
	"context"
	"time"

	"tipster/lm"
)

// Forecast is what a run would do, going by a few seconds' timing of its models.
type Forecast struct {
	Request   lm.Request // the base prompt on the first training row
	Steps     int
	TestRows  int
	Calls     int
	Time      time.Duration
	ReplyTime time.Duration // of one student call, in a batch
	StepTime  time.Duration
}

// Preview makes every check that Run makes before training, and forecasts the run. It writes nothing.
func Preview(ctx context.Context, config Config) (*Forecast, error) {
	l, err := newLesson(config)
	if err != nil {
		return nil, err
	}
	if err := l.meetModels(ctx); err != nil {
		return nil, err
	}
	defer l.closeLearner()
	l.startClock()
	l.evaluator.Record = nil
	if err := l.timeModels(ctx); err != nil {
		return nil, err
	}
	if l.budget.Timed() {
		if err := l.fitBudget(); err != nil {
			return nil, err
		}
	}
	f := &Forecast{
		Request:   l.evaluator.Request(l.evaluator.Base(), l.Task.Train[0], 0),
		ReplyTime: l.budget.ReplyTime(1), TestRows: l.plannedTestRows(),
	}
	if l.method.Tunes {
		return f, l.forecastTuning(ctx, f)
	}
	if !l.stepsDone() {
		f.StepTime, f.Steps = l.stepTime(), l.plannedSteps()
		l.contenders = f.Steps * l.GroupSize
	}
	stepCalls, others := l.stepCost().Calls, l.heldOutCalls()
	if usual := l.stepCost().Usual; usual > 0 {
		if f.StepTime = l.budget.ReplyTime(usual); l.Steps == nil {
			f.Steps = max(1, f.Steps*stepCalls/usual)
		}
		stepCalls = usual
	}
	if l.budget.Limited() && !l.WholeSplits {
		raced := min(l.shareHeldOut().raceCalls(), l.fullRaceCalls())
		f.TestRows = min(len(l.Task.Test), max(fewestTestRows, (others-raced)/l.testCallsPerRow()))
	}
	others += l.poolCalls()
	if l.TestEvery > 0 {
		others += f.Steps / l.TestEvery * l.plannedTestRows() * l.testSamples() * max(1, l.SampledPrompts)
	}
	f.Calls, f.Time = f.Steps*stepCalls+others, time.Duration(f.Steps)*f.StepTime+l.budget.ReplyTime(others)
	if l.budget.Timed() && l.Steps == nil && f.Steps > 0 {
		f.Time = l.limit.Time
	}
	return f, nil
}

func (l *lesson) plannedSteps() int {
	if !l.budget.Limited() {
		return *l.Steps
	}
	steps := max(1, int(min((1-l.reserve())/l.stepShare(), 1e9)))
	if l.Steps != nil {
		return min(steps, *l.Steps)
	}
	return steps
}
