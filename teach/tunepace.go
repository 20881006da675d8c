package teach

import (
	"context"
	"fmt"
	"time"

	"tipster/eval"
	"tipster/method"
)

const (
	// mergeTime is about what it takes to merge an adapter into a small student. A short budget keeps less for it.
	mergeTime, mostMergeShare = 8 * time.Second, 0.05
	// validationShare of the held-out budget compares the two students on validation.
	validationShare = 0.2
	// A reply costs its own tokens and promptTokens more, and at least leastReplyCost of the starting student's.
	promptTokens, leastReplyCost = 8, 0.25
)

// timeStudent measures the starting student's speed and the length of its replies. A whole test is
// taken now, since an untrained student may ramble for far longer than a few rows would suggest.
func (l *lesson) timeStudent(ctx context.Context) error {
	trial, samples := eval.Trial{Policy: l.evaluator.Base(), Examples: l.timingRows()}, 1
	if l.WholeSplits {
		trial.Examples, samples, l.tuning.baseTested, l.recordAs = l.Task.Test, l.TestSamples, true, Testing
		defer func() { l.recordAs = "" }()
	}
	sheets, err := l.evaluator.Sample(ctx, []eval.Trial{trial}, 0, samples)
	if err != nil {
		return err
	}
	l.tuning.replyShare = l.budget.Cost(1)
	for _, outcomes := range sheets[0].Outcomes {
		tokens, err := l.Student.CountTokens(outcomes[0].Output)
		if err != nil {
			return err
		}
		l.tuning.replyTokens += float64(tokens) / float64(sheets[0].Rows())
	}
	return nil
}

func (l *lesson) trained() method.Trained {
	if tuner, started := l.search.(method.Tuner); started {
		return tuner.Trained()
	}
	return method.Trained{}
}

// replyShares are what a reply costs before and after tuning. The tuned student is taken to write
// about as much as it is trained on.
func (l *lesson) replyShares() (before, after float64) {
	if !l.budget.Timed() {
		return l.budget.Cost(1), l.budget.Cost(1)
	}
	before, ratio := l.tuning.replyShare, leastReplyCost
	if t := l.trained(); t.Sequences > 0 {
		ratio = max(ratio, (float64(t.ReplyTokens)/float64(t.Sequences)+promptTokens)/(l.tuning.replyTokens+promptTokens))
	}
	return before, before * ratio
}

// tuningReserve is held_out_share, or less for small splits, or more if the least test needs it.
func (l *lesson) tuningReserve() float64 {
	before, after := l.replyShares()
	validation := float64(min(l.ValidationRows, len(l.Task.Validation))) * (before + after)
	row := float64(l.testSamples()) * after
	if !l.tuning.baseTested {
		row += float64(l.testSamples()) * before
	}
	whole, least := validation+row*float64(len(l.Task.Test)), float64(len(l.timingRows()))*after+row*float64(l.leastTestRows())
	if l.budget.Timed() {
		merge := min(l.budget.Share(mergeTime), mostMergeShare)
		whole, least = whole+merge, least+merge
	} else {
		least += float64(len(l.timingRows())) * before
	}
	return max(min(l.HeldOutShare-l.timing, whole), least) + l.lastLossShare()
}

// lastLossShare is what the validation loss will take after the last step.
func (l *lesson) lastLossShare() float64 {
	if !l.budget.Timed() || l.progress.Phase != Training || l.progress.Step == 0 || l.trained().LossBefore == nil {
		return 0
	}
	step := (l.budget.Spent() - l.trainingBegan) / float64(l.progress.Step)
	return min(step*float64(l.ValidationRows)/float64(l.BatchSize)/updatePasses, l.trainingBegan) // the first one was before then
}

func (l *lesson) leastTestRows() int {
	if l.WholeSplits {
		return len(l.Task.Test)
	}
	return min(fewestTestRows, len(l.Task.Test))
}

// checkTuningBudget refuses a budget that would leave under a tenth of itself to train in.
func (l *lesson) checkTuningBudget() error {
	const leastTraining = 0.1
	needed := l.budget.Spent() + l.tuningReserve() + l.budget.Cost(l.stepCost().Calls)
	if needed <= 1-leastTraining || l.replaying() {
		return nil
	}
	return fmt.Errorf("the budget %s is too small for training and a test; give at least %s", l.Budget, l.budget.Describe(needed*1.5))
}

// trainingDone is the share of the training that is gone by the middle of the step about to be taken.
func (l *lesson) trainingDone() float64 {
	steps, spent := float64(l.progress.Step), 0.0
	if steps > 0 {
		spent = (l.budget.Spent() - l.trainingBegan) * (steps + 0.5) / steps
	}
	return l.trainedShare(steps+0.5, spent)
}

// heldOutEnd is the share of the budget at which the test should end.
func (l *lesson) heldOutEnd() float64 {
	return min(1, l.budget.Spent()+max(l.HeldOutShare-l.timing, l.tuningReserve()))
}

// validationRows is how many rows both students can answer. The first few are paid for by the timing.
func (l *lesson) validationRows(until float64) int {
	rows := min(l.ValidationRows, len(l.Task.Validation))
	if !l.budget.Limited() {
		return rows
	}
	before, after := l.replyShares()
	share := validationShare * (until - l.budget.Spent())
	if affordable := int(min(share/(before+after), float64(rows))); affordable >= min(rows, 2*timingRows) {
		return affordable
	}
	return min(rows, len(l.timingRows()))
}
