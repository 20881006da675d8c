package teach

import "math"

const (
	// The least that validation and test can do with.
	fewestRaceCalls, fewestTestRows = 16, 8
	// Of the held-out calls, the test takes at least leastTestShare. To reach test_rows it takes up
	// to mostTestShare.
	leastTestShare, mostTestShare = 0.4, 0.6
	// rounding keeps a plan that fits exactly from being refused.
	rounding = 1e-9
)

// testCallsPerRow counts the base prompt, the chosen one and the sideline.
func (l *lesson) testCallsPerRow() int {
	policies := 2 + l.testedParts
	if l.method.Teacher && !l.method.Mixes {
		policies += l.SampledPrompts
	}
	return policies * l.testSamples()
}

func (l *lesson) testSamples() int {
	if l.evaluator.Greedy() {
		return 1
	}
	return l.TestSamples
}

// plannedTestRows is the size of the test when no budget sets it.
func (l *lesson) plannedTestRows() int {
	if l.WholeSplits {
		return len(l.Task.Test)
	}
	return min(l.TestRows, len(l.Task.Test))
}

func (l *lesson) mostFinalists() int {
	if l.method.Mixes {
		return l.AutoFinalists
	}
	return l.Finalists
}

// fullRaceCalls is what it would take to run every finalist on all of validation.
func (l *lesson) fullRaceCalls() int {
	rivals := l.mostFinalists()
	switch {
	case !l.Select:
		return 0
	case l.WholeSplits:
		rivals = min(rivals, max(1, l.contenders+l.SelectPrompts))
	}
	return (rivals + 1) * len(l.Task.Validation)
}

// poolCalls is what borderline_rows asks of the student before the first step.
func (l *lesson) poolCalls() int {
	if !l.method.Borderline || l.evaluator.Greedy() {
		return 0
	}
	return min(l.BorderlineRows, len(l.Task.Train)) * l.BorderlineSamples
}

// heldOutCalls is about what validation and test will take.
func (l *lesson) heldOutCalls() int {
	if l.budget.Limited() {
		return l.budget.Buys(l.reserve())
	}
	race := l.fullRaceCalls()
	if !l.WholeSplits {
		race = min(race, l.ValidationCalls)
	}
	return race + l.testCallsPerRow()*l.plannedTestRows()
}

// reserve is the share of the budget to keep for validation and test. Small splits need less.
func (l *lesson) reserve() float64 {
	if l.method.Tunes {
		return l.tuningReserve()
	}
	test, race := l.budget.Cost(l.testCallsPerRow()*len(l.Task.Test)), l.budget.Cost(l.fullRaceCalls())
	reserve := min(l.HeldOutShare-l.timing, race+test)
	if l.WholeSplits { // the race can have fewer finalists, but not fewer rows
		return max(reserve, l.leastReserve())
	}
	return reserve
}

// leastReserve pays for the whole test, and for the base prompt and one other on all of validation.
func (l *lesson) leastReserve() float64 {
	return l.budget.Cost(l.testCallsPerRow()*len(l.Task.Test) + min(l.fullRaceCalls(), 2*len(l.Task.Validation)))
}

// lastShare is where training must stop. It may take a little of the reserve, or up to a step's
// worth would go unspent.
func (l *lesson) lastShare() float64 {
	switch {
	case !l.budget.Limited():
		return 0
	case l.WholeSplits:
		return max(rounding, 1-l.reserve())
	}
	return 1 - 0.75*l.reserve()
}

// affordsStep reports whether another step is likely to end in time.
func (l *lesson) affordsStep() bool {
	if !l.budget.Limited() {
		return true
	}
	next := (l.budget.Spent() - l.trainingBegan) / float64(l.progress.Step)
	return l.budget.Spent()+next <= min(l.lastShare(), 1-l.reserve()+next/2)+rounding
}

// trainedShare is the share of training that has passed after so many steps, which took so much of the budget.
func (l *lesson) trainedShare(steps, spent float64) (done float64) {
	if l.Steps != nil {
		done = steps / float64(max(1, *l.Steps))
	}
	if l.budget.Limited() {
		done = max(done, spent/max(rounding, 1-l.reserve()-l.trainingBegan))
	}
	return min(1, done)
}

// allowance sets aside a share of the run for a method's preparation, and gives the calls left in it.
// It never takes what the first step needs.
func (l *lesson) allowance(share float64) func() int {
	stepCalls := l.stepCost().Calls
	firstCall := l.budget.Calls()
	until := min(l.budget.Spent()+share, 1-l.reserve()-l.budget.Cost(stepCalls))
	return l.kept("allowance", func() int {
		left := math.MaxInt32
		if l.budget.Limited() {
			left = l.budget.Buys(until - l.budget.Spent())
		}
		if l.Steps != nil && stepCalls > 0 {
			left = min(left, int(min(share*float64(*l.Steps)*float64(stepCalls), 1e9))-(l.budget.Calls()-firstCall))
		}
		return left
	})
}

// heldOut shares out the end of a run. Both functions answer afresh, at the speed last measured.
type heldOut struct {
	finalists int
	raceCalls func() int         // still to spend
	testRows  func(done int) int // in all, when so many are done
}

func (l *lesson) shareHeldOut() heldOut {
	firstCall, perRow := l.budget.Calls(), l.testCallsPerRow()
	spent := func() int { return l.budget.Calls() - firstCall }
	if l.WholeSplits || !l.budget.Limited() {
		finalists := l.mostFinalists()
		if l.budget.Limited() {
			racing := l.budget.Buys(1-l.budget.Spent()) - perRow*len(l.Task.Test)
			finalists = min(finalists, max(1, racing/len(l.Task.Validation)-1))
		}
		return heldOut{
			finalists: finalists,
			raceCalls: func() int {
				if l.WholeSplits {
					return math.MaxInt32
				}
				return l.ValidationCalls - spent()
			},
			testRows: func(int) int { return l.plannedTestRows() },
		}
	}
	until := min(1, l.budget.Spent()+l.HeldOutShare-l.timing)
	testUntil := until
	if l.ranOut { // what would not pay for another step is of use here
		testUntil = 1
	}
	left := func(until float64) int {
		return max(l.budget.Buys(until-l.budget.Spent()), fewestRaceCalls+fewestTestRows*perRow-spent())
	}
	return heldOut{
		finalists: l.mostFinalists(),
		raceCalls: func() int {
			affordable := float64(spent()+left(until)) / float64(perRow)
			rows := max(leastTestShare*affordable, min(float64(l.TestRows), mostTestShare*affordable))
			return left(until) - perRow*min(int(rows), len(l.Task.Test))
		},
		testRows: func(done int) int { return min(max(done+left(testUntil)/perRow, fewestTestRows), len(l.Task.Test)) },
	}
}
