package teach

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"tipster/eval"
)

// idleSteps in a row with nothing new to score end a run that only its calls would end.
const idleSteps = 20

// learn runs the method for as long as the budget allows, and gives its candidates, best first. It
// gives those so far along with an error.
func (l *lesson) learn(ctx context.Context) ([]eval.Candidate, error) {
	method, err := l.method.start(ctx, l)
	if err != nil {
		return nil, err
	}
	l.enter(Training)
	err = l.takeSteps(ctx, method)
	err = errors.Join(err, method.finish())

	base := eval.PromptID(l.evaluator.Base())
	candidates := slices.DeleteFunc(method.candidates(), func(c eval.Candidate) bool { return eval.PromptID(c.Prompt) == base })
	slices.SortStableFunc(candidates, func(a, b eval.Candidate) int { return cmp.Compare(b.Evidence, a.Evidence) })
	return candidates, err
}

func (l *lesson) takeSteps(ctx context.Context, method search) error {
	began, idle := l.budget.Spent(), 0
	for !l.stepsDone() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if l.progress.Step > 0 && !l.affordsStep(began) {
			if l.Steps != nil {
				l.note("The budget ended training after %d of the %d steps.", l.progress.Step, *l.Steps)
			}
			break
		}
		if idle == idleSteps && l.Steps == nil && !l.budget.Timed() {
			l.note("Training ended early: %d steps in a row gave nothing new to score.", idle)
			break
		}

		calls, event := l.budget.Calls(), l.event("step").Int("step", l.progress.Step+1)
		summary, err := method.step(ctx, event)
		if err != nil {
			return err
		}
		l.progress.Step, l.progress.Reward, l.progress.Score = l.progress.Step+1, summary.reward, summary.score
		l.send(event.Float64("reward", summary.reward).Float64("score", summary.score))
		l.report()
		if idle++; l.budget.Calls() > calls {
			idle = 0
		}
	}
	return nil
}

func (l *lesson) stepsDone() bool { return l.Steps != nil && l.progress.Step >= *l.Steps }
