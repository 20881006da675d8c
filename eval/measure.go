package eval

import (
	"context"

	"tipster/task"
)

// measurement is trials x count samples.
type measurement struct {
	trials       []Trial
	first, count int
	exactAt      float64 // the temperature of an exact measurement; 0 for replies, and negated for Odds
}

// cell is one student call.
type cell struct {
	key     cellKey
	prompt  task.Prompt
	example *task.Example
	outcome *Outcome // where its result goes
}

func promptsOf(cells []cell) []task.Prompt {
	prompts := make([]task.Prompt, len(cells))
	for i, c := range cells {
		prompts[i] = c.prompt
	}
	return prompts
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
	m.bytes += outcomeBytes + len(o.Output) + len(o.Feedback) + 8*len(o.Counts) + 4*len(o.Odds)
}
