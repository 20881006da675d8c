package study

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"tipster/run"
	"tipster/task"
	"tipster/teach"
)

// Check reads the tasks and looks in every cell's folder, so that a finished cell has its Result. It
// loads no model; identify, which is optional, gives a run the Hashes that can be had without.
// Call Close afterwards, whatever the outcome.
func (p *Plan) Check(ctx context.Context, identify func(context.Context, *teach.Config) error) error {
	p.identifier = identify
	if err := p.checkReports(); err != nil {
		return err
	}
	for _, c := range p.Cells {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := p.loadTask(c); err != nil {
			return p.fault(c, err)
		}
	}
	for _, t := range p.study.Tasks {
		if err := p.setFinals(t); err != nil {
			return err
		}
	}
	for _, c := range p.Cells {
		err := errors.Join(ctx.Err(), c.checkFigures())
		if err == nil {
			err = p.identify(ctx, c)
		}
		if err == nil {
			err = c.findStored()
		}
		if err == nil {
			err = p.enter(ctx, c)
		}
		if err != nil {
			return p.fault(c, err)
		}
	}
	return nil
}

// loadTask shares one task between all cells that define it alike.
func (p *Plan) loadTask(c *Cell) error {
	key := specKey(c.Config.Spec)
	if p.loaded[key] == nil {
		loaded, err := task.Load(c.Config.Spec)
		if err != nil {
			return err
		}
		p.loaded[key] = loaded
	}
	if c.Config.Task = p.loaded[key]; c.given {
		c.Config.Prompt = c.Config.Task.BasePrompt
	}
	return nil
}

func specKey(spec task.Spec) string {
	key, _ := json.Marshal(spec) // plain data, whose numbers Resolve has checked
	return string(key)
}

func (c *Cell) findStored() error {
	if ready := c.source == nil || c.takePrompt() == nil; !ready { // Run says why
		return nil
	}
	config := c.Config
	config.Settings.Student = c.studentAsStored()
	result, err := teach.Stored(config)
	if c.studentReady() == nil {
		c.Result = result
	}
	return err
}

// takePrompt points the cell at what its source learned.
func (c *Cell) takePrompt() error {
	source := c.source.Result
	switch {
	case source == nil:
		return fmt.Errorf("it needs the prompt of the row %q, which has none", c.source.Row.Name)
	case source.Policy != "":
		return fmt.Errorf("the row %q learned a prompt that varies with the input; from takes only a fixed one", c.source.Row.Name)
	}
	c.Config.PromptFile, c.Config.FollowsPrompt = filepath.Join(c.source.Config.Out, run.RequestFile), true
	return nil
}

// Close stops the programs of the tasks' verifiers.
func (p *Plan) Close() (err error) {
	for _, t := range p.loaded {
		err = errors.Join(err, t.Close())
	}
	return err
}
