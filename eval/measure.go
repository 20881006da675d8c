package eval

import (
	"context"
	"errors"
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

func (e *Evaluator) fill(ctx context.Context, cells []cell, ask asker) error {
	if len(cells) == 0 {
		return nil
	}
	if err := e.Budget.admit(len(cells)); err != nil {
		return err
	}
	outcomes, err := ask(ctx, cells)
	_, ofVerifier := errors.AsType[*verifierError](err)
	if fault, refused := errors.AsType[*lm.RequestError](err); refused && !ofVerifier {
		if cells, err = e.dropMisfits(ctx, cells, fault); err != nil {
			return err
		}
		return e.fill(ctx, cells, ask)
	}
	if err != nil {
		return err
	}
	rollouts := make([]Rollout, len(cells))
	for i, c := range cells {
		o := outcomes[i]
		e.known.keep(c.key, o)
		rollouts[i] = Rollout{c.key.prompt, c.key.example, c.key.sample, c.key.exactAt > 0, o.Output, o.Finish, o.Score, o.Feedback}
	}
	e.Budget.calls += len(cells)
	if e.Record == nil {
		return nil
	}
	return e.Record(rollouts)
}

// dropMisfits removes the refused cell and any like it after it. A written prompt that leaves no
// room for a row fails that row, as it would in use.
func (e *Evaluator) dropMisfits(ctx context.Context, cells []cell, first *lm.RequestError) ([]cell, error) {
	fitting := slices.Clone(cells[:first.Index])
	for i, c := range cells[first.Index:] {
		var err error = first
		if i > 0 {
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
			var misfit Outcome
			misfit.Feedback = "The prompt and the input do not fit the student's context."
			e.known.keep(c.key, misfit)
			e.misfits++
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
