package study

import (
	"cmp"
	"context"
	"errors"

	"tipster/run"
	"tipster/teach"
)

// Runner is what Run needs from its caller.
type Runner struct {
	// Equip gives a run its models, and may set its Progress.
	Equip func(context.Context, *teach.Config) error
	// GiveTeacher loads the teacher of a policy that needs one, for a final test.
	GiveTeacher func(context.Context, *teach.Learned, teach.Settings) error
	// The rest are optional. Before and After are told of each cell that has still to be run or tested,
	// and Testing of how many replies a final test has.
	Before, After func(*Cell)
	Testing       func(split string, done, all int)
	// Keep is told before each cell of the models that may still be needed, so that the others can be freed.
	Keep func(models []string)
}

// Run carries out the unfinished cells, and writes the results after each. A cell that fails keeps
// its cause in Err and stops no other; an error means that ctx ended or that nothing can be written.
func (p *Plan) Run(ctx context.Context, runner Runner) (err error) {
	held, err := run.Lock(p.options.Out)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, held.Unlock()) }()
	for at, c := range p.Cells {
		if c.Status() == Finished || ctx.Err() != nil {
			continue
		}
		if runner.Keep != nil {
			runner.Keep(p.modelsAfter(at))
		}
		if runner.Before != nil {
			runner.Before(c)
		}
		if c.Err = p.finish(ctx, c, runner); ctx.Err() != nil {
			c.Err = nil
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

func (p *Plan) finish(ctx context.Context, c *Cell, runner Runner) (err error) {
	if c.Result == nil {
		if c.Result, err = p.run(ctx, c, runner); err != nil {
			return err
		}
	}
	return p.test(ctx, c, runner)
}

func (p *Plan) run(ctx context.Context, c *Cell, runner Runner) (*teach.Result, error) {
	if c.trainer != nil {
		if err := cmp.Or(c.studentReady(), p.identify(ctx, c)); err != nil {
			return nil, err
		}
	}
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
