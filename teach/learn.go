package teach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/journal"
	"tipster/method"
	"tipster/run"
	"tipster/task"
)

// idleSteps in a row with nothing new to score end a run that was not given a number of steps. A step
// that trains on known scores counts as a little of one, and under a time budget as none.
const idleSteps, idleWhileLearning = 20, 0.02

// startSearch gives the method its rows and its models.
func (l *lesson) startSearch(ctx context.Context) error {
	pool := l.Task.Train
	if l.method.Borderline {
		found, err := method.Borderline(ctx, l.evaluator, l.Tuning, l.allowance(l.BorderlineShare))
		if err != nil {
			return err
		}
		pool = found.Examples
		l.send(l.event("pool").Int("rows", len(pool)).Str("unfiltered", found.Unfiltered))
		if found.Unfiltered == "" {
			if err := run.WriteLines(l.folder, run.SplitFile("pool"), splitRows(pool)); err != nil {
				return err
			}
		} else if !l.evaluator.Greedy() {
			l.note("Training drew on all %d rows: %s.", len(pool), found.Unfiltered)
		}
	}
	l.env = method.NewEnv(l.Tuning, l.evaluator, pool)
	l.env.Teacher, l.env.Mutator, l.env.Allowance, l.env.Note = l.learner, l.Mutator, l.allowance, l.note
	l.env.Revision = l.revision
	done := func() float64 { return l.trainedShare(float64(l.progress.Step), l.budget.Spent()-l.trainingBegan) }
	l.env.Progress = func() float64 { return journal.Decide(l.journal, "progress", done) }
	l.env.Keep = func(name string, number int) int { return l.kept(name, func() int { return number })() }
	if l.method.Tunes {
		l.env.Teacher, l.env.Trainee = nil, l.trainee()
	}
	search, err := l.method.Start(ctx, l.env)
	if err == nil {
		l.search = search
	}
	return err
}

// learn runs the method for as long as the budget allows.
func (l *lesson) learn(ctx context.Context) error {
	l.enter(Training)
	if err := l.takeSteps(ctx); err != nil {
		return err
	}
	if err := l.journal.MarkLimit(ctx); err != nil {
		return err
	}
	l.env.Step = l.progress.Step
	if finisher, ok := l.search.(method.Finisher); ok {
		return finisher.Finish(ctx)
	}
	return nil
}

// candidates gives the method's, best first and the barred last, each once and without the base prompt.
func (l *lesson) candidates() []eval.Candidate {
	candidates := slices.Clone(l.search.Candidates())
	for i, c := range candidates {
		candidates[i].Barred = c.Barred || l.overCap(c.Policy)
	}
	slices.SortStableFunc(candidates, func(a, b eval.Candidate) int {
		switch {
		case a.Barred == b.Barred:
			return cmp.Compare(b.Evidence, a.Evidence)
		case a.Barred:
			return 1
		}
		return -1
	})
	seen := map[string]bool{l.evaluator.Base().ID(): true}
	return slices.DeleteFunc(candidates, func(c eval.Candidate) bool {
		id := c.Policy.ID()
		defer func() { seen[id] = true }()
		return seen[id]
	})
}

// leader is the first of candidates, or the base prompt if none may be deployed.
func (l *lesson) leader(candidates []eval.Candidate) task.Policy {
	if len(candidates) == 0 || candidates[0].Barred {
		return l.evaluator.Base()
	}
	return candidates[0].Policy
}

func (l *lesson) takeSteps(ctx context.Context) error {
	idle := 0.0
	l.trainingBegan = l.budget.Spent()
	for !l.stepsDone() {
		if idle >= idleSteps && l.Steps == nil {
			l.note("Training ended early: %d or more steps in a row gave nothing new to score.", idleSteps)
			return nil
		}
		calls, err := l.budget.Calls(), l.admitStep(ctx)
		if err == nil {
			err = l.step(ctx)
		}
		switch {
		case errors.Is(err, method.ErrDone):
			return nil
		case errors.Is(err, eval.ErrSpent):
			return l.outOfBudget()
		case err != nil:
			return err
		}
		switch {
		case l.budget.Calls() > calls, l.learned && (l.budget.Timed() || l.method.Tunes):
			idle = 0
		case l.learned:
			idle += idleWhileLearning
		default:
			idle++
		}
	}
	return nil
}

// admitStep fails with eval.ErrSpent if another step is unlikely to end in time.
func (l *lesson) admitStep(ctx context.Context) error {
	_, err := journal.Keep(ctx, l.journal, "step", func(context.Context) (bool, error) {
		if l.journal.ChargeDropped(); l.progress.Step > 0 && !l.affordsStep() {
			return false, eval.ErrSpent
		}
		return true, nil
	})
	l.report() // a replay may have just ended
	return err
}

// step takes one step, and fails with eval.ErrSpent if that runs into what validation and test need.
func (l *lesson) step(ctx context.Context) error {
	l.budget.StopAt(l.lastShare())
	defer l.budget.StopAt(0)
	l.env.Step = l.progress.Step + 1
	event := l.event("step").Int("step", l.env.Step)
	summary, err := l.search.Step(ctx, event)
	if err != nil {
		return err
	}
	l.finishStep(summary, event)
	return l.traceCurve(ctx)
}

func (l *lesson) finishStep(summary method.Summary, event *zerolog.Event) {
	l.progress.Step, l.progress.Reward, l.progress.Score = l.env.Step, summary.Reward, summary.Score
	if l.learned = summary.Learned; l.WholeSplits && l.contenders < l.mostFinalists() {
		l.contenders = len(l.candidates())
	}
	if l.progress.Loss, l.progress.Done = summary.Loss, max(l.progress.Done, summary.Done*(1-l.HeldOutShare)); l.stepCost().Calls > 0 || !l.method.Tunes {
		event.Float64("reward", summary.Reward).Float64("score", summary.Score)
	}
	l.send(event)
	l.report()
}

// outOfBudget ends training. A run that got nothing done must not pass for one that found nothing.
func (l *lesson) outOfBudget() error {
	l.ranOut = true
	switch {
	case l.progress.Step == 0 && l.method.Tunes:
		return fmt.Errorf("the budget %s ran out within the first step; give a larger one, such as %s", l.Budget, l.budget.Describe(3))
	case l.progress.Step == 0 && len(l.candidates()) == 0:
		return fmt.Errorf("the budget %s ran out before the first step had a prompt to show; give a larger one, such as %s", l.Budget, l.budget.Describe(3))
	case l.progress.Step == 0:
		l.note("The budget ended training within its first step.")
	case l.Steps != nil:
		l.note("The budget ended training after %d of the %d steps.", l.progress.Step, *l.Steps)
	}
	return nil
}

func (l *lesson) stepsDone() bool {
	return l.stepCost() == method.Cost{} || l.Steps != nil && l.progress.Step >= *l.Steps
}

// stepCost allows for a greedy student, who gives one reply however many samples are asked for.
func (l *lesson) stepCost() method.Cost {
	settings := l.Tuning
	if l.evaluator.Greedy() && !l.method.Tunes {
		settings.Samples = 1
	}
	return l.method.Cost(settings)
}
