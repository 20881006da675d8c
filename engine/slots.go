package engine

import (
	"context"
	"math"
	"sync"

	"golang.org/x/sync/errgroup"

	"tipster/engine/sampler"
	"tipster/engine/scheduler"
)

// scheduleSlots runs jobs in the stock form. It takes the memory of one call and gives it back, for
// another model's call or for training.
func (r *resident) scheduleSlots(ctx context.Context, jobs []scheduler.Job, runner graphRunner, finished func()) error {
	p, err := r.plan(demandOf(jobs))
	if err != nil {
		return err
	}
	// Every slot is as long as the longest job, so a few long ones would keep most of the others waiting.
	short, long := partition(jobs, func(job scheduler.Job) bool { return job.Tokens() <= p.length/2 })
	if p.lanes*p.jobs < min(len(jobs), r.key.placement.limits.Jobs) && len(long) > 0 && len(short) > len(long) {
		if err := r.scheduleSlots(ctx, long, runner, finished); err != nil {
			return err
		}
		return r.scheduleSlots(ctx, short, runner, finished)
	}
	var choosing sync.Mutex // the jobs' callbacks take turns
	lanes, ctx := errgroup.WithContext(ctx)
	for _, part := range scheduler.Divide(jobs, p.lanes) {
		lanes.Go(func() error { return r.runLane(ctx, part, p, runner, &choosing, finished) })
	}
	return lanes.Wait()
}

func (r *resident) plan(d demand) (plan, error) {
	c, most, spare := r.weights.Config, r.key.placement.limits, int(r.device.Spare())
	cellBytes := r.weights.Backend.CellBytes(c.Heads)
	if r.device.GPU {
		return gpuPlan(c, cellBytes, d, most, spare)
	}
	return lanePlan(c, cellBytes, d, most, spare/2) // others use the host's memory too
}

// runLane has slots and a workspace of its own.
func (r *resident) runLane(ctx context.Context, jobs []scheduler.Job, p plan, runner graphRunner, choosing *sync.Mutex, finished func()) error {
	model, backend := *r.weights, *r.weights.Backend
	backend.Device, model.Backend, runner.model = r.device.Lane(), &backend, &model
	defer backend.Device.Close()
	slots, err := backend.NewSlots(model.Heads, p.slots(), p.length)
	if err != nil {
		return err
	}
	defer slots.Close()
	run := r.counted(runner.inSlots(slots, p.logitRows))
	limits := scheduler.Limits{Rows: p.rows, Jobs: p.jobs, Pages: math.MaxInt32} // pages only count tokens here
	choosing.Lock()
	defer choosing.Unlock()
	return scheduler.Run(ctx, jobs, limits, func(ctx context.Context, b scheduler.Batch) ([]sampler.Logits, error) {
		choosing.Unlock()
		defer choosing.Lock()
		return run(ctx, b)
	}, finished)
}
