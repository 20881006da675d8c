package teach

import (
	"context"
	"math"
	"time"

	"tipster/eval"
	"tipster/lm"
	"tipster/method"
	"tipster/tune"
)

const (
	// timedSequences are enough to time the trainer.
	timedSequences = 2
	// updatePasses is the time of a pass forward and back, in passes forward.
	updatePasses = 2.5
)

// forecastTuning takes every row to have something to train on, so it errs on the long side.
func (l *lesson) forecastTuning(ctx context.Context, f *Forecast) error {
	sequenceTime, err := l.timeTrainer(ctx)
	if err != nil {
		return err
	}
	calls, rows := l.stepCost().Calls, len(l.Task.Train)
	f.StepTime = l.budget.ReplyTime(calls) + sequenceTime*time.Duration(max(calls, l.BatchSize))
	f.Steps = math.MaxInt32
	if l.Steps != nil {
		f.Steps, rows = *l.Steps, min(rows, *l.Steps*l.BatchSize)
	} else if calls == 0 {
		f.Steps = (l.Epochs*rows + l.BatchSize - 1) / l.BatchSize
	}
	if l.method.Collects {
		f.Calls = rows * l.Samples
	}
	before, after := l.replyShares()
	if l.budget.Limited() {
		f.Calls = min(f.Calls, l.budget.Buys(l.CollectShare))
		step := l.budget.Cost(calls)
		if l.budget.Timed() {
			step = l.budget.Share(f.StepTime)
		}
		f.Steps = int(min(float64(f.Steps), max(1, (1-l.timing-l.reserve()-l.budget.Cost(f.Calls))/step)))
		if !l.WholeSplits {
			affordable := (1 - validationShare) * l.reserve() / (before + after) / float64(l.testSamples())
			f.TestRows = max(l.leastTestRows(), int(min(affordable, float64(len(l.Task.Test)))))
		}
	}
	heldOut := 2 * (l.validationRows(l.heldOutEnd()) + f.TestRows*l.testSamples())
	f.Time = time.Duration(f.Steps)*f.StepTime + l.budget.ReplyTime(f.Calls+heldOut)
	if f.Calls += f.Steps*calls + heldOut; l.budget.Timed() {
		f.Time = min(f.Time, l.limit.Time)
	}
	return nil
}

// timeTrainer gives the time to train on one reply: a trace for SFT, and otherwise the student's own.
func (l *lesson) timeTrainer(ctx context.Context) (time.Duration, error) {
	own, err := l.evaluator.Score(ctx, []eval.Trial{{Policy: l.evaluator.Base(), Examples: l.timingRows()}})
	if err != nil {
		return 0, err
	}
	traces, imitates := tune.TracesOf(l.Tuning, l.Task), !l.method.Collects && l.stepCost().Calls == 0
	if imitates {
		env := method.NewEnv(l.Tuning, l.evaluator, nil)
		env.Trainee.Encoder = l.tuning.student
		if err := traces.CheckFit(ctx, env, l.Task.Train); err != nil {
			return 0, err
		}
	}
	sequences := make([]lm.Sequence, min(timedSequences, own[0].Rows(), len(l.Task.Train)))
	for i := range sequences {
		row, reply := own[0].Examples[i], own[0].Outcomes[i][0].Output
		if trace, ok := traces(l.Task.Train[i]); ok && imitates {
			row, reply = l.Task.Train[i], trace
		}
		if sequences[i], err = l.tuning.student.Encode(l.Task.Input(l.evaluator.Base(), row.Input), reply); err != nil {
			return 0, eval.RowError(row, err)
		}
	}
	var took time.Duration
	for range 2 { // the first pass also prepares the weights
		began := l.Now()
		if _, err := l.learner.Measure(ctx, sequences, 1); err != nil {
			return 0, err
		}
		took = l.Now().Sub(began)
	}
	return time.Duration(updatePasses * float64(took) / float64(len(sequences))), nil
}
