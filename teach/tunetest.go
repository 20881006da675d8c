package teach

import (
	"context"

	"tipster/eval"
	"tipster/journal"
	"tipster/task"
)

// beforeAndAfter has both students answer rows under the base prompt, with the same noise.
func (l *lesson) beforeAndAfter(ctx context.Context, tuned *eval.Evaluator, rows []task.Example, samples int) (sheets []eval.Sheet, err error) {
	for _, e := range []*eval.Evaluator{l.evaluator, tuned} {
		sheet, err := e.Sample(ctx, []eval.Trial{{Policy: e.Base(), Examples: rows}}, 0, samples)
		if err != nil {
			return nil, err
		}
		sheets = append(sheets, sheet...)
	}
	return sheets, nil
}

// validateTuned says so if the adapter scores lower than none.
func (l *lesson) validateTuned(ctx context.Context, tuned *eval.Evaluator, until float64) error {
	if !l.Select {
		return nil
	}
	rows := journal.Decide(l.journal, "validation rows", func() int { return l.validationRows(until) })
	sheets, err := l.beforeAndAfter(ctx, tuned, l.Task.Validation[:rows], 1)
	if err != nil {
		return err
	}
	before, after := sheets[0].Value(l.Task.Metric), sheets[1].Value(l.Task.Metric)
	if after < before {
		l.note("On %d validation rows the tuned student scored lower: %.2f against %.2f.", rows, after, before)
	}
	l.send(l.event("validated").Int("step", l.tuning.checkpoint).Int("rows", rows).Float64("base", before).Float64("score", after))
	return nil
}

// testTuned reads the test split, for the student before and after.
func (l *lesson) testTuned(ctx context.Context, tuned *eval.Evaluator, until float64) (*Result, error) {
	l.enter(Testing)
	before, after := l.replyShares()
	rowShare := float64(l.testSamples()) * (before + after)
	affordable := func(done int) int {
		return journal.Decide(l.journal, "test rows", func() int {
			if l.WholeSplits || !l.budget.Limited() {
				return l.plannedTestRows()
			}
			more := max(0, until-l.budget.Spent())/max(rowShare, rounding) + 1e-6
			return max(l.leastTestRows(), int(min(float64(done)+more, float64(len(l.Task.Test)))))
		})
	}
	sheets, err := l.measureTest(2, affordable, func(rows []task.Example) ([]eval.Sheet, error) {
		began := l.budget.Spent()
		defer func() { rowShare = (l.budget.Spent() - began) / float64(len(rows)) }()
		return l.beforeAndAfter(ctx, tuned, rows, l.TestSamples)
	})
	if err != nil {
		return nil, err
	}
	result, err := l.compare(sheets, false)
	if err != nil {
		return nil, err
	}
	result.Prompt, result.Training = l.Task.BasePrompt, &Effort{Trained: l.trained(), Checkpoint: l.tuning.checkpoint, Seconds: l.tuning.trainedTime.Seconds()}
	if t := result.Training; t.Seconds > 0 {
		t.TokensPerSecond = float64(t.Tokens) / t.Seconds
	}
	return l.conclude(result), nil
}
