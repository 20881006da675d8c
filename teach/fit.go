package teach

import (
	"cmp"
	"context"
	"fmt"

	"tipster/journal"
	"tipster/method"
)

// Default sizes that would allow under fewSteps are made smaller, until wantedSteps fit or they are
// the least that still tells prompts apart.
const (
	fewSteps, wantedSteps  = 2, 3
	leastBatch, leastGroup = 2, 4
)

// fitBudget sizes the steps to the budget, and refuses one that is too small all the same. Sizes that
// the user or a preset chose are left alone.
func (l *lesson) fitBudget() error {
	if l.method.Tunes {
		return l.checkTuningBudget()
	}
	usual, err := l.usualSettings()
	room := 1 - l.HeldOutShare
	if l.WholeSplits {
		room = min(room, 1-l.leastReserve())
	}
	fits := func(steps int) bool { return float64(steps)*l.stepShare() <= room }
	if l.method.Mixes || l.Preset != "" || l.Steps != nil || l.BatchSize != usual.BatchSize || l.GroupSize != usual.GroupSize || fits(fewSteps) {
		return cmp.Or(err, l.checkBudget())
	}
	if l.Rematches == usual.Rematches {
		l.Rematches /= 4
	}
	for !fits(wantedSteps) && (l.BatchSize > leastBatch || l.GroupSize > leastGroup) {
		if l.BatchSize/leastBatch >= l.GroupSize/leastGroup && l.BatchSize > leastBatch {
			l.BatchSize = max(leastBatch, l.BatchSize/2)
		} else {
			l.GroupSize = max(leastGroup, l.GroupSize/2)
		}
	}
	l.shrunk = true
	return cmp.Or(err, l.checkBudget())
}

// keepSizes settles the size of a step for good: a resumed run has that which it began with.
func (l *lesson) keepSizes(ctx context.Context) error {
	type sizes struct {
		Group, Batch, Rematches int
		Shrunk                  bool
		ShorterWins             bool // not in a run of format 2, whose race must repeat as it went
		Revision                int
	}
	kept, err := journal.Keep(ctx, l.journal, "sizes", func(context.Context) (_ sizes, err error) {
		if l.budget.Timed() { // any other was fitted before the models were loaded
			err = l.fitBudget()
		}
		return sizes{l.GroupSize, l.BatchSize, l.Rematches, l.shrunk, true, method.Revision}, err
	})
	if err != nil {
		return err
	}
	if kept.Revision > method.Revision {
		return journal.ErrDiverged
	}
	l.shorterWins, l.revision = kept.ShorterWins, kept.Revision
	if l.GroupSize, l.BatchSize, l.Rematches = kept.Group, kept.Batch, kept.Rematches; kept.Shrunk {
		l.note("To fit the budget, steps had a group_size of %d and a batch_size of %d.", l.GroupSize, l.BatchSize)
	}
	return nil
}

// stepShare guesses the share of the budget that a step takes, before one has been taken.
func (l *lesson) stepShare() float64 {
	switch {
	case l.stepsDone():
		return 0
	case l.budget.Timed():
		return l.budget.Share(l.stepTime())
	}
	return l.budget.Cost(l.stepCost().Calls)
}

// checkBudget refuses a budget that cannot pay for one step and a small test.
func (l *lesson) checkBudget() error {
	if l.replaying() { // it passed then
		return nil
	}
	step := l.stepShare()
	heldOut := l.budget.Cost(fewestRaceCalls + fewestTestRows*l.testCallsPerRow())
	needed, what := max(heldOut/l.HeldOutShare, step/(1-l.HeldOutShare)), "one step and a test"
	if l.WholeSplits {
		needed, what = l.budget.Spent()+step+l.leastReserve(), "one step and the whole of validation and test"
		if l.search == nil {
			needed += l.budget.Cost(l.poolCalls())
		}
	}
	if needed > 1+rounding {
		if l.budget.Timed() {
			needed *= 1.1 // the next timing will differ
		}
		return fmt.Errorf("the budget %s is too small for %s; give at least %s", l.Budget, what, l.budget.Describe(needed))
	}
	return nil
}
