package engine

import (
	"context"

	"tipster/engine/sampler"
	"tipster/engine/scheduler"
	"tipster/engine/transformer"
)

// A CPU's products run at full rate well below these; a GPU's need more.
var (
	cpuLimits = scheduler.Limits{Rows: 384, Jobs: 256}
	gpuLimits = scheduler.Limits{Rows: 2048, Jobs: 1024}
)

type progressKey struct{}

// WithProgress makes a Generate call under ctx report each finished request.
func WithProgress(ctx context.Context, report func(done, total int)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// run takes the jobs to their ends. Nothing is cached from one call to the next, so a changed
// adapter never meets old keys.
func (r *resident) run(ctx context.Context, jobs []scheduler.Job, adapter transformer.Adapter) error {
	if len(jobs) == 0 {
		return nil
	}
	r.busy.Lock()
	defer r.busy.Unlock()
	limits := cpuLimits
	if r.weights.Backend.Device.GPU {
		limits = gpuLimits
	}
	if err := r.growCache(scheduler.PagesWanted(jobs, limits.Jobs)); err != nil {
		return err
	}
	limits.Pages = r.cache.Pages

	runner, done := graphRunner{r.weights, adapter, r.cache}, 0
	report, _ := ctx.Value(progressKey{}).(func(done, total int))
	return scheduler.Run(ctx, jobs, limits, func(ctx context.Context, batch scheduler.Batch) ([]sampler.Logits, error) {
		r.computedTokens.Add(int64(len(batch.Tokens)))
		return runner.run(ctx, batch)
	}, func() {
		if done++; report != nil {
			report(done, len(jobs))
		}
	})
}

// growCache takes at most half of the free memory, which leaves room for activations and another model.
func (r *resident) growCache(wanted int) (err error) {
	if r.cache != nil && r.cache.Pages >= wanted {
		return nil
	}
	r.cache.Close()
	backend := r.weights.Backend
	free, _ := backend.Device.Memory()
	r.cache, err = backend.NewCache(r.weights.Heads, max(1, min(wanted, int(free/2)/backend.PageBytes(r.weights.Heads))))
	return err
}
