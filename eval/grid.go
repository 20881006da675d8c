package eval

import (
	"context"
	"errors"
	"slices"

	"tipster/lm"
	"tipster/task"
)

// grid is a measurement: prompts x examples x count samples.
type grid struct {
	prompts      []task.Prompt
	examples     []task.Example
	first, count int
	exactAt      float64 // the temperature of an exact measurement; 0 for replies
}

// cell is one student call.
type cell struct {
	key     cellKey
	prompt  task.Prompt
	example task.Example
}

type cellKey struct {
	prompt          string
	example, sample uint64
	target          string // rows with one input may share an ID and still differ here
	exactAt         float64
}

func (c cell) rollout(score float64) Rollout {
	return Rollout{Prompt: c.key.prompt, Example: c.key.example, Sample: c.key.sample, Exact: c.key.exactAt > 0, Score: score}
}

func (g grid) each(visit func(p, x int, c cell)) {
	for p, prompt := range g.prompts {
		id := PromptID(prompt)
		for x, example := range g.examples {
			for sample := g.first; sample < g.first+g.count; sample++ {
				visit(p, x, cell{cellKey{id, example.ID, uint64(sample), example.Target, g.exactAt}, prompt, example})
			}
		}
	}
}

// asker puts cells to the student in one call.
type asker func(context.Context, []cell) ([]Rollout, error)

// measure asks for the cells of g that are not yet known, and averages over samples.
func (e *Evaluator) measure(ctx context.Context, g grid, ask asker) ([][]float64, error) {
	if e.known == nil {
		e.known = map[cellKey]float64{}
	}
	var missing []cell
	queued := map[cellKey]bool{}
	g.each(func(_, _ int, c cell) {
		if _, known := e.known[c.key]; !known && !queued[c.key] {
			queued[c.key] = true
			missing = append(missing, c)
		}
	})
	if err := e.fill(ctx, missing, ask); err != nil {
		return nil, err
	}
	scores := make([][]float64, len(g.prompts))
	for p := range scores {
		scores[p] = make([]float64, len(g.examples))
	}
	g.each(func(p, x int, c cell) { scores[p][x] += e.known[c.key] / float64(g.count) })
	return scores, nil
}

func (e *Evaluator) fill(ctx context.Context, cells []cell, ask asker) error {
	for len(cells) > 0 {
		rollouts, err := ask(ctx, cells)
		if fault, ok := errors.AsType[*lm.RequestError](err); ok {
			if cells, err = e.dropMisfits(ctx, cells, fault); err != nil {
				return err
			}
			continue
		}
		if err != nil {
			return err
		}
		for i, c := range cells {
			e.known[c.key] = rollouts[i].Score
		}
		e.Budget.calls += len(cells)
		if e.Record != nil {
			return e.Record(rollouts)
		}
		break
	}
	return nil
}

// dropMisfits removes the refused cell and any like it after it. A written prompt that leaves no
// room for a row fails that row, as it would in use.
func (e *Evaluator) dropMisfits(ctx context.Context, cells []cell, first *lm.RequestError) ([]cell, error) {
	fitting := slices.Clone(cells[:first.Index])
	for i, c := range cells[first.Index:] {
		var err error = first
		if i > 0 {
			err = e.Student.Check(ctx, []lm.Request{e.request(c.prompt, c.example, c.key.sample)})
		}
		switch fault, refused := errors.AsType[*lm.RequestError](err); {
		case err == nil:
			fitting = append(fitting, c)
		case !refused:
			return nil, err
		case c.key.prompt == PromptID(e.Base()):
			return nil, rowError(c.example, fault.Err)
		default:
			e.known[c.key] = 0
			e.misfits++
		}
	}
	return fitting, nil
}

// Misfits counts the calls that scored 0 because the student refused them under a written prompt.
func (e *Evaluator) Misfits() int { return e.misfits }
