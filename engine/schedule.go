package engine

import (
	"context"

	"tipster/engine/sampler"
	"tipster/engine/scheduler"
	"tipster/llama/ggml"
)

// A CPU's products run at full rate well below these; a GPU's need more.
var (
	cpuLimits = scheduler.Limits{Rows: 384, Jobs: 256}
	gpuLimits = scheduler.Limits{Rows: 4096, Jobs: 2048}
)

type progressKey struct{}

// WithProgress makes a Generate call under ctx report each finished request.
func WithProgress(ctx context.Context, report func(done, total int)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// keptBytes of the cache may hold prefixes from one call to the next.
const keptBytes = 384 << 20

// run takes the jobs to their ends. Under an adapter nothing is kept from one call to the next, so
// a changed one never meets old keys.
func (r *resident) run(ctx context.Context, jobs []scheduler.Job, runner graphRunner) error {
	r.busy.Lock()
	defer r.busy.Unlock()
	done := 0
	report, _ := ctx.Value(progressKey{}).(func(done, total int))
	finished := func() {
		if done++; report != nil {
			report(done, len(jobs))
		}
	}
	if r.libllama != nil {
		return r.runLibllama(ctx, jobs, runner.temperature, finished)
	}
	if runner.model = r.weights; len(jobs) == 0 {
		return nil
	}
	if !r.weights.Backend.Tuned {
		return r.scheduleSlots(ctx, jobs, runner, finished)
	}
	limits := r.key.placement.limits
	if err := r.growCache(jobs, limits.Jobs); err != nil {
		return err
	}
	if r.weights.Backend.Format == ggml.FormatInt8 {
		known := r.calibration.Firsts
		if runner.adapter != nil {
			known = nil
		}
		runner.firsts = newFirsts(jobs, known)
	}
	limits.Private, runner.cache = runner.adapter != nil, r.cache
	return r.memory.Run(ctx, jobs, limits, r.counted(runner.run), finished)
}

func (r *resident) counted(run scheduler.Runner) scheduler.Runner {
	return func(ctx context.Context, batch scheduler.Batch) ([]sampler.Logits, error) {
		r.computedTokens.Add(int64(len(batch.Tokens)))
		return run(ctx, batch)
	}
}

// growCache takes at most half of the free memory, which leaves room for activations and another model.
// A new cache has no prefixes, so one that is nearly large enough stays.
func (r *resident) growCache(jobs []scheduler.Job, running int) (err error) {
	backend := r.weights.Backend
	pageBytes := backend.PageBytes(r.weights.Heads)
	room := keptBytes / pageBytes
	wanted := scheduler.PagesWanted(jobs, running) + room
	if r.cache != nil && r.cache.Pages >= wanted {
		return nil
	}
	affordable := func() int {
		free, _ := backend.Device.Memory()
		return max(1, min(2*wanted, int(free/2)/pageBytes))
	}
	if r.cache != nil && r.cache.Pages >= max(affordable()*3/4, scheduler.PagesWanted(jobs, 0)) {
		return nil
	}
	r.cache.Close()
	if r.cache, err = backend.NewCache(r.weights.Heads, affordable()); err == nil {
		r.memory = scheduler.NewMemory(r.cache.Pages, room)
	}
	return err
}

func partition(jobs []scheduler.Job, test func(scheduler.Job) bool) (passed, failed []scheduler.Job) {
	for _, job := range jobs {
		if test(job) {
			passed = append(passed, job)
		} else {
			failed = append(failed, job)
		}
	}
	return passed, failed
}
