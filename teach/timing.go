package teach

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tipster/eval"
	"tipster/lm"
)

const (
	timingRows = 12 // are enough to time the student
	// A writer is timed on so many tokens of so many texts. Fewer texts at once are no faster.
	timingTokens, timingTexts = 4, 8
	// usualTipShare of tip_tokens is how long a written text tends to be.
	usualTipShare = 0.5
	// updateOverhead is a step with an update, against one without.
	updateOverhead = 1.5
)

// timeModels measures the speeds that a time budget is planned from. The student's calls are ones
// that the race would make anyway.
func (l *lesson) timeModels(ctx context.Context) error {
	rows := l.Task.Validation[:min(l.RaceRows, timingRows, len(l.Task.Validation))]
	if _, err := l.evaluator.Score(ctx, []eval.Trial{{Policy: l.evaluator.Base(), Examples: rows}}); err != nil {
		return err
	}
	l.timing = l.budget.Cost(l.budget.Calls())

	writer := l.Mutator
	if l.method.Teacher {
		writer = l.learner
	}
	if l.stepCost().Writes == 0 {
		return nil
	}
	requests := slices.Repeat([]lm.Request{{
		Input:    lm.Input{Text: "Once upon a"},
		Sampling: lm.Sampling{MaxTokens: timingTokens, Temperature: 2, IgnoreEOS: true},
	}}, timingTexts)
	for i := range requests {
		requests[i].Noise.Sample = uint64(i)
	}
	began := l.budget.Elapsed()
	if _, err := writer.Generate(ctx, requests); err != nil {
		return fmt.Errorf("timing the model that writes prompts: %w", err)
	}
	l.tokenTime = (l.budget.Elapsed() - began) / timingTokens
	return nil
}

// stepTime guesses how long a step takes, before one has been timed.
func (l *lesson) stepTime() time.Duration {
	cost := l.stepCost()
	writing := float64(l.tokenTime) * usualTipShare * float64(l.TipTokens) * max(1, float64(cost.Writes)/timingTexts/2)
	step := float64(l.budget.ReplyTime(cost.Calls)) + writing
	if l.method.Teacher {
		step *= updateOverhead
	}
	return time.Duration(step)
}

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
	if err := l.checkBudget(); err != nil {
		return nil, err
	}
	f := &Forecast{
		Request:   l.evaluator.Request(l.evaluator.Base(), l.Task.Train[0], 0),
		ReplyTime: l.budget.ReplyTime(1), TestRows: l.plannedTestRows(),
	}
	stepCalls, others := l.stepCost().Calls, l.heldOutCalls()
	if !l.stepsDone() {
		f.StepTime, f.Steps = l.stepTime(), l.plannedSteps()
	}
	if l.budget.Limited() && !l.WholeSplits {
		raced := min(l.shareHeldOut().raceCalls(), l.fullRaceCalls())
		f.TestRows = min(len(l.Task.Test), max(fewestTestRows, (others-raced)/l.testCallsPerRow()))
	}
	if l.method.Borderline && !l.evaluator.Greedy() {
		others += min(l.BorderlineRows, len(l.Task.Train)) * l.BorderlineSamples
	}
	if l.TestEvery > 0 {
		others += f.Steps / l.TestEvery * l.plannedTestRows() * l.testCallsPerRow() * max(1, l.SampledPrompts) / (2 + l.SampledPrompts)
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
	step := l.budget.Cost(l.stepCost().Calls)
	if l.budget.Timed() {
		step = l.budget.Share(l.stepTime())
	}
	steps := max(1, int(min((1-l.reserve())/step, 1e9)))
	if l.Steps != nil {
		return min(steps, *l.Steps)
	}
	return steps
}
