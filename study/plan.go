package study

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"tipster/task"
	"tipster/teach"
)

// Options is what the command line adds to a study file.
type Options struct {
	Out         string
	DataDir     string   // where relative data paths start; "" is the study file's folder
	Rows, Tasks []string // the part to run; none is all
	// Use has a ROW=MODEL for each row that is not to be run, but to stand for that student as it is.
	Use []string
	// FinalSamples and FreshSamples, which are optional, replace the file's.
	FinalSamples, FreshSamples *int
	// Override is applied over every cell's settings, and Complete to what results. Both are optional.
	Override func(*teach.Settings) error
	Complete func(*teach.Settings)
}

// Plan is the cells of a study, in the order in which they run.
type Plan struct {
	Cells []*Cell

	study      *Study
	options    Options
	dir        string // of the study file
	loaded     map[string]*task.Task
	given      map[*Row]string
	replies    map[string]*replies // by the name of their file
	identifier func(context.Context, *teach.Config) error
}

// Cell is one run: a row on a task with a seed.
type Cell struct {
	Row    *Row
	Task   *Task
	Config teach.Config
	Result *teach.Result // nil until it is finished
	Err    error         // why it failed

	source  *Cell // whose prompt it takes
	trainer *Cell // whose student it takes
	given   bool  // it stands for a model of Options.Use

	finals               []*finalTest
	givesBase            bool // its student under the base prompt is their reference
	entrant, baseEntrant *entrant
}

// The states of a cell.
const (
	Finished  = "finished"
	Failed    = "failed"
	NotRun    = "not run"
	NotTested = "not tested" // its run is finished, but not its final tests
)

// Status is one of the states.
func (c *Cell) Status() string {
	switch {
	case c.Err != nil:
		return Failed
	case c.Result == nil:
		return NotRun
	case !c.tested():
		return NotTested
	}
	return Finished
}

func (c *Cell) String() string {
	return fmt.Sprintf("%s on %s, seed %d", c.Row.Name, c.Task.Name, c.Config.Seed)
}

// Plan resolves the settings of every cell of the part asked for, and of those that it takes prompts
// or students from. It reads no data.
func (s *Study) Plan(options Options) (_ *Plan, err error) {
	if err := cmp.Or(allAmong(options.Rows, names(s.Rows), "--row"), allAmong(options.Tasks, names(s.Tasks), "--task")); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path, err)
	}
	p := &Plan{study: s, options: options, loaded: map[string]*task.Task{}, replies: map[string]*replies{}}
	if p.given, err = s.givenModels(options.Use); err != nil {
		return nil, err
	}
	// Absolute, as the paths in a task file must not be taken to start here a second time.
	if p.dir, err = filepath.Abs(filepath.Dir(s.Path)); err != nil {
		return nil, err
	}
	if p.options.DataDir, err = filepath.Abs(cmp.Or(options.DataDir, p.dir)); err != nil {
		return nil, err
	}
	wanted := func(part []string, name string) bool { return len(part) == 0 || slices.Contains(part, name) }
	for _, t := range s.Tasks {
		for _, row := range s.Rows {
			if !wanted(options.Tasks, t.Name) || !wanted(options.Rows, row.Name) || !slices.Contains(row.tasks, t.Name) {
				continue
			}
			for _, seed := range row.seeds {
				if _, err := p.add(row, t, seed); err != nil {
					return nil, err
				}
			}
		}
	}
	if len(p.Cells) == 0 {
		return nil, fmt.Errorf("%s: none of those rows runs on those tasks", s.Path)
	}
	return p, nil
}

// add gives the cell, and puts it in the plan after its sources unless it is there.
func (p *Plan) add(row *Row, t *Task, seed uint64) (_ *Cell, err error) {
	c := &Cell{Row: row, Task: t, given: p.given[row] != ""}
	if row.studentFrom != nil && !c.given {
		if c.trainer, err = p.add(row.studentFrom, t, row.studentFrom.seedFor(seed)); err != nil {
			return nil, err
		}
	}
	if row.from != nil && !c.given {
		if c.source, err = p.add(row.from, t, seed); err != nil {
			return nil, err
		}
		if teach.Tunes(c.source.Config.Method) {
			return nil, p.fault(c, fmt.Errorf("the row %q tunes its student and learns no prompt; name it as student_from", row.from.Name))
		}
	}
	c.Config.Settings, err = teach.Resolve(func(s *teach.Settings) error { return p.choose(c, seed, s) })
	if err != nil {
		return nil, p.fault(c, err)
	}
	c.Config.FollowsStudent = c.trainer != nil || c.given
	if p.options.Complete != nil {
		p.options.Complete(&c.Config.Settings)
	}
	// The seed may have been overridden, and one run must not count as several.
	c.Config.Out = filepath.Join(p.options.Out, t.folder, row.folder, fmt.Sprint("seed-", c.Config.Seed))
	if at := slices.IndexFunc(p.Cells, func(other *Cell) bool { return other.Config.Out == c.Config.Out }); at >= 0 {
		return p.Cells[at], nil
	}
	p.Cells = append(p.Cells, c)
	return c, nil
}

// choose applies the top of the file, the task, the row, the row's settings for the task, and Override.
func (p *Plan) choose(c *Cell, seed uint64, s *teach.Settings) error {
	s.Seed = seed
	s.SingleBest = s.SingleBest || slices.Contains(c.Row.report, singleBest)
	if c.source != nil {
		s.Select, s.MaxPromptTokens, s.Placement = false, 0, c.source.Config.Placement // it is tested as it was learned
	}
	entries := slices.Concat(p.study.common, c.Task.settings())
	if !c.given {
		entries = slices.Concat(entries, c.Row.settings(), c.Row.on[c.Task.Name])
	}
	for _, e := range entries {
		if err := e.apply(s); err != nil {
			return err
		}
	}
	data := teach.Settings{Spec: s.Spec}
	data.RelativeTo(p.options.DataDir)
	s.RelativeTo(p.dir)
	s.Data, s.Val, s.Test = data.Data, data.Val, data.Test
	if p.options.Override != nil {
		if err := p.options.Override(s); err != nil {
			return err
		}
	}
	if c.source != nil || c.given {
		if s.Prompt, s.PromptFile, s.Manual = "", "", ""; c.given || s.Method != distill {
			s.Method = "fixed"
		}
	}
	if c.given {
		s.Student, s.Select = p.given[c.Row], false
	} else if c.trainer != nil {
		s.Student = c.trainer.endStudent()
	}
	return nil
}

func (p *Plan) fault(c *Cell, err error) error {
	return errorAt(p.study.Path, c.Row.line, "the row %q on the task %q: %w", c.Row.Name, c.Task.Name, err)
}
