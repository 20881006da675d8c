package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tipster/lm"
)

// Answer is what became of one call: an outcome, or no room for it in the student's context.
type Answer struct {
	Outcome
	Misfit bool
}

// Keeper stands between an Evaluator and its student, to store the answers to a question or to give
// stored ones.
type Keeper func(ctx context.Context, question string, ask func(context.Context) ([]Answer, error)) ([]Answer, error)

func (e *Evaluator) fill(ctx context.Context, cells []cell, ask asker) (err error) {
	if len(cells) == 0 {
		return nil
	}
	var answers []Answer
	if e.Keep == nil {
		answers, err = e.answer(ctx, cells, ask)
	} else {
		answers, err = e.Keep(ctx, describe(cells), func(ctx context.Context) ([]Answer, error) { return e.answer(ctx, cells, ask) })
	}
	if err != nil {
		return err
	}
	rollouts := make([]Rollout, 0, len(cells))
	for i, c := range cells {
		o := answers[i].Outcome
		if e.known.keep(c.key, o); answers[i].Misfit {
			e.misfits++
			continue
		}
		rollouts = append(rollouts, Rollout{c.key.prompt, c.key.example, c.key.sample, e.tuned, c.key.exactAt != 0, o.Output, o.Finish, o.Score, o.Feedback})
	}
	e.Budget.calls += len(rollouts)
	if e.Record == nil || len(rollouts) == 0 {
		return nil
	}
	return e.Record(rollouts)
}

// describe leaves out the file's name, as data may be moved.
func describe(cells []cell) string {
	var text []byte
	for _, c := range cells {
		text = fmt.Appendln(text, c.key.prompt, c.key.example, c.key.sample, c.key.exactAt)
	}
	return string(text)
}

func (e *Evaluator) answer(ctx context.Context, cells []cell, ask asker) ([]Answer, error) {
	if err := e.Budget.admit(len(cells)); err != nil {
		return nil, err
	}
	answers := make([]Answer, len(cells))
	open := make([]*Answer, len(cells)) // those of cells, as misfits leave
	for i := range answers {
		open[i] = &answers[i]
	}
	for len(cells) > 0 {
		outcomes, err := ask(ctx, cells)
		_, ofVerifier := errors.AsType[*verifierError](err)
		fault, refused := errors.AsType[*lm.RequestError](err)
		if !refused || ofVerifier {
			for i, outcome := range outcomes {
				open[i].Outcome = outcome
			}
			return answers, err
		}
		if cells, err = e.dropMisfits(ctx, cells, open, fault); err != nil {
			return nil, err
		}
		open = slices.DeleteFunc(open, func(a *Answer) bool { return a.Misfit })
	}
	return answers, nil
}

// dropMisfits answers the refused cell and any like it after it, and gives the rest. A written prompt
// that leaves no room for a row fails that row, as it would in use.
func (e *Evaluator) dropMisfits(ctx context.Context, cells []cell, answers []*Answer, first *lm.RequestError) ([]cell, error) {
	fitting := slices.Clone(cells[:first.Index])
	for i := first.Index; i < len(cells); i++ {
		c := cells[i]
		var err error = first
		if i > first.Index {
			err = e.Student.Check(ctx, []lm.Request{e.Request(c.prompt, *c.example, c.key.sample)})
		}
		switch fault, refused := errors.AsType[*lm.RequestError](err); {
		case err == nil:
			fitting = append(fitting, c)
		case !refused:
			return nil, err
		case c.key.prompt == e.Base().ID():
			return nil, RowError(*c.example, fault.Err)
		default:
			answers[i].Misfit, answers[i].Feedback = true, "The prompt and the input do not fit the student's context."
		}
	}
	return fitting, nil
}

// Misfits counts the calls that scored 0 because the student refused them under a written prompt.
func (e *Evaluator) Misfits() int { return e.misfits }
