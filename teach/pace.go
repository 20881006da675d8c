package teach

import (
	"context"
	"fmt"

	"tipster/task"
)

const (
	// fewestHeldOutCalls is the least that validation and test can do with.
	fewestHeldOutCalls = 32
	// timingRows are enough to time the student.
	timingRows = 12
	// stepOverhead guesses a step's time from its student calls', until a step has been timed.
	stepOverhead = 1.5
	// Of the held-out calls, the test takes at least leastTestShare. To reach test_rows it takes up
	// to mostTestShare.
	leastTestShare, mostTestShare = 0.4, 0.6
)

// timeStudent measures the speed that a time budget is planned from, on calls that the race would
// make anyway.
func (l *lesson) timeStudent(ctx context.Context) error {
	if !l.budget.Timed() {
		return nil
	}
	rows := l.Task.Validation[:min(l.RaceRows, timingRows, len(l.Task.Validation))]
	if _, err := l.evaluator.Score(ctx, []task.Prompt{l.evaluator.Base()}, rows); err != nil {
		return err
	}
	l.timing = l.budget.Cost(l.budget.Calls())
	return l.checkBudget()
}

// checkBudget refuses a budget that cannot pay for one step and a small test.
func (l *lesson) checkBudget() error {
	needed := l.budget.Cost(fewestHeldOutCalls) / l.HeldOutShare
	if !l.stepsDone() {
		step := l.budget.Cost(l.method.stepCalls(l.Settings))
		if l.budget.Timed() {
			step *= stepOverhead
		}
		needed = max(needed, step/(1-l.HeldOutShare))
	}
	if needed > 1+rounding {
		return fmt.Errorf("the budget %s is too small for one step and a test; give at least %s", l.Budget, l.budget.Describe(needed))
	}
	return nil
}

// rounding keeps a plan that fits exactly from being refused.
const rounding = 1e-9

// reserve is the share of the budget to keep for validation and test. Small splits need less.
func (l *lesson) reserve() float64 {
	everything := (l.Finalists+1)*len(l.Task.Validation) + 2*len(l.Task.Test)
	return min(l.HeldOutShare-l.timing, l.budget.Cost(everything))
}

// affordsStep reports whether another step would leave enough of the reserve. It may take a little, or
// up to a step's worth would go unspent. Steps began when the share began of the budget was spent.
func (l *lesson) affordsStep(began float64) bool {
	next := l.budget.Cost(l.method.stepCalls(l.Settings))
	if l.budget.Timed() {
		next = (l.budget.Spent() - began) / float64(l.progress.Step)
	}
	return l.budget.Spent()+next+l.reserve()-min(next/2, l.reserve()/4) <= 1+rounding
}

// allowance sets aside a share of the run for a method's preparation, and gives the calls left in it.
// It never takes what the first step needs.
func (l *lesson) allowance(share float64) func() int {
	stepCalls := l.method.stepCalls(l.Settings)
	firstCall := l.budget.Calls()
	until := min(l.budget.Spent()+share, 1-l.reserve()-l.budget.Cost(stepCalls))
	return func() int {
		if l.Steps == nil {
			return l.budget.Buys(until - l.budget.Spent())
		}
		left := int(min(share*float64(*l.Steps)*float64(stepCalls), 1e9)) - (l.budget.Calls() - firstCall)
		if l.budget.Limited() {
			return min(left, l.budget.Buys(until-l.budget.Spent()))
		}
		return left
	}
}

// heldOut shares out the end of a run. Both functions answer afresh, at the speed measured so far.
type heldOut struct {
	raceCalls func() int // still to spend
	testRows  func() int
}

func (l *lesson) heldOutCalls() heldOut {
	firstCall := l.budget.Calls()
	raced := func() int { return l.budget.Calls() - firstCall }
	if !l.budget.Limited() {
		return heldOut{
			raceCalls: func() int { return l.ValidationCalls - raced() },
			testRows:  func() int { return min(l.TestRows, len(l.Task.Test)) },
		}
	}
	until := min(1, l.budget.Spent()+l.HeldOutShare-l.timing)
	left := func() int { return max(l.budget.Buys(until-l.budget.Spent()), fewestHeldOutCalls-raced()) }
	return heldOut{
		raceCalls: func() int {
			pairs := float64(raced()+left()) / 2 // a test row is two calls
			rows := max(leastTestShare*pairs, min(float64(l.TestRows), mostTestShare*pairs))
			return left() - 2*min(int(rows), len(l.Task.Test))
		},
		testRows: func() int { return min(max(left()/2, fewestHeldOutCalls/4), len(l.Task.Test)) },
	}
}
