package study

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"tipster/baseline"
	"tipster/run"
	"tipster/task"
	"tipster/teach"
)

// Check reads the tasks and looks in every cell's folder, so that a finished cell has its Result. It
// loads no model; identify, which is optional, gives a run the Hashes that can be had without.
// Call Close afterwards, whatever the outcome.
func (p *Plan) Check(ctx context.Context, identify func(context.Context, *teach.Config) error) error {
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
	for _, c := range p.Cells {
		err := errors.Join(ctx.Err(), c.checkFigures())
		if err == nil && identify != nil {
			err = identify(ctx, &c.Config)
		}
		if err == nil {
			err = c.findStored()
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
	c.Config.Task = p.loaded[key]
	return nil
}

func specKey(spec task.Spec) string {
	key, _ := json.Marshal(spec) // plain data, whose numbers Resolve has checked
	return string(key)
}

func (c *Cell) findStored() error {
	ready := c.source == nil || c.takePrompt() == nil // if not, Run says why
	result, err := teach.Stored(c.Config)
	if ready {
		c.Result = result
	} else if errors.Is(err, baseline.ErrNoPrompt) {
		return nil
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

// Runner is what Run needs from its caller.
type Runner struct {
	// Equip gives a run its models, and may set its Progress.
	Equip func(context.Context, *teach.Config) error
	// Before and After, which are optional, are told of each cell that has still to be run.
	Before, After func(*Cell)
}

// Run carries out the unfinished cells, and writes the results after each. A cell that fails keeps
// its cause in Err and stops no other; an error means that ctx ended or that nothing can be written.
func (p *Plan) Run(ctx context.Context, runner Runner) (err error) {
	held, err := run.Lock(p.options.Out)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, held.Unlock()) }()
	for _, c := range p.Cells {
		if c.Result != nil || ctx.Err() != nil {
			continue
		}
		if runner.Before != nil {
			runner.Before(c)
		}
		result, err := c.run(ctx, runner)
		if c.Result = result; result == nil && ctx.Err() == nil {
			c.Err = err
		}
		if runner.After != nil {
			runner.After(c)
		}
		if err := p.writeReports(); err != nil {
			return err
		}
	}
	return errors.Join(ctx.Err(), p.writeReports())
}

func (c *Cell) run(ctx context.Context, runner Runner) (*teach.Result, error) {
	if c.source != nil {
		if err := c.takePrompt(); err != nil {
			return nil, err
		}
	}
	config := c.Config
	if err := runner.Equip(ctx, &config); err != nil {
		return nil, err
	}
	result, err := teach.Run(ctx, config)
	if err != nil {
		return nil, err
	}
	return result, nil
}

// Close stops the programs of the tasks' verifiers.
func (p *Plan) Close() (err error) {
	for _, t := range p.loaded {
		err = errors.Join(err, t.Close())
	}
	return err
}
