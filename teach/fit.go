package teach

import (
	"cmp"
	"fmt"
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
