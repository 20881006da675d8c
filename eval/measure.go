package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tipster/lm"
	"tipster/task"
)

// measurement is trials x count samples.
type measurement struct {
	trials       []Trial
	first, count int
	exactAt      float64 // the temperature of an exact measurement; 0 for replies
}

// cell is one student call.
type cell struct {
	key     cellKey
	prompt  task.Prompt
	example *task.Example
	outcome *Outcome // where its result goes
}

type cellKey struct {
	prompt          string
	example, sample uint64
	row             int // rows with one input share an ID, and may still be judged differently
	file            string
	exactAt         float64
}

// asker puts cells to the student in one call.
type asker func(context.Context, []cell) ([]Outcome, error)

// measure fills a sheet for each trial, asking only for what is not yet known.
func (e *Evaluator) measure(ctx context.Context, m measurement, ask asker) ([]Sheet, error) {
	sheets, cells, err := m.layOut(ctx)
	if err != nil {
		return nil, err
	}
	e.known.makeRoom()
	var missing []cell
	queued := map[cellKey]bool{}
	for _, c := range cells {
		if _, known := e.known.outcomes[c.key]; !known && !queued[c.key] {
			queued[c.key] = true
			missing = append(missing, c)
		}
	}
	if err := e.fill(ctx, missing, ask); err != nil {
		return nil, err
	}
	for _, c := range cells {
		*c.outcome = e.known.outcomes[c.key]
	}
	return sheets, nil
}

// layOut asks each policy for its prompts, and gives empty sheets and the cells that would fill them.
func (m measurement) layOut(ctx context.Context) (sheets []Sheet, cells []cell, err error) {
	for _, trial := range m.trials {
		prompts, err := trial.Policy.Prompts(ctx, trial.Examples)
		if err != nil {
			return nil, nil, err
		}
		_, fixed := trial.Policy.(task.Prompt)
		sheet, id := Sheet{Examples: trial.Examples, Outcomes: make([][]Outcome, len(prompts))}, ""
		for x, prompt := range prompts {
			if x == 0 || !fixed {
				id = prompt.ID()
			}
			example := &trial.Examples[x]
			sheet.Prompts = append(sheet.Prompts, id)
			sheet.Outcomes[x] = make([]Outcome, m.count)
			for k := range m.count {
				key := cellKey{id, example.ID, uint64(m.first + k), example.Row, example.File, m.exactAt}
				cells = append(cells, cell{key, prompt, example, &sheet.Outcomes[x][k]})
			}
		}
		sheets = append(sheets, sheet)
	}
	return sheets, cells, nil
}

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
		rollouts = append(rollouts, Rollout{c.key.prompt, c.key.example, c.key.sample, c.key.exactAt > 0, o.Output, o.Finish, o.Score, o.Feedback})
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

// memory holds results so far. It forgets them all when full, so that a long run does not grow.
type memory struct {
	outcomes map[cellKey]Outcome
	bytes    int
}

const (
	memoryBytes  = 128 << 20
	outcomeBytes = 256 // besides its texts
)

func (m *memory) makeRoom() {
	if m.outcomes == nil || m.bytes > memoryBytes {
		*m = memory{outcomes: map[cellKey]Outcome{}}
	}
}

func (m *memory) keep(key cellKey, o Outcome) {
	m.outcomes[key] = o
	m.bytes += outcomeBytes + len(o.Output) + len(o.Feedback) + 8*len(o.Counts)
}
