package engine

import (
	"context"
	"math"

	"tipster/engine/nn"
	"tipster/engine/paging"
	"tipster/engine/sampler"
	"tipster/engine/scheduler"
	"tipster/engine/store"
	"tipster/engine/transformer"
	"tipster/llama/ggml"
)

// How far int8 may move a model, as means over the tokens of probeChat.
const (
	maxInt8KL = 0.003
	// In the best token's log-probability. The promise is 0.04, and other texts can drift a little more than this chat.
	maxInt8Greedy = 0.035
)

// calibrations names those that are remembered. It must change with the chats or the rounding.
const calibrations = "int8-2"

// calibration is what a model needs to run in int8, and how far that moves it.
type calibration struct {
	Smoothing  transformer.Smoothing
	Firsts     map[int32]nn.First // of the token that its chats start with
	KL, Greedy float64
}

func (c calibration) faithful() bool { return c.KL <= maxInt8KL && c.Greedy <= maxInt8Greedy }

// calibrated measures each model once for each kind of CPU.
func (r *resident) calibrated(ctx context.Context, config transformer.Config) (calibration, error) {
	return store.Remember(calibrations, r.key.sha256+describeKernels(true), func() (calibration, error) { return r.calibrate(ctx, config) })
}

func (r *resident) calibrate(ctx context.Context, config transformer.Config) (c calibration, err error) {
	shown, err := r.probeTokens(calibrationChat)
	if err != nil {
		return c, err
	}
	probe, err := r.probeTokens(probeChat)
	if err != nil {
		return c, err
	}
	// The exact passes read the weights from the file, so calibrating takes no more memory than int8 does.
	weights, err := transformer.Load(r.file, config, &nn.Backend{Device: r.device, Tuned: true, Format: ggml.FormatF32})
	if err != nil {
		return c, err
	}
	defer weights.Close()
	defer r.device.ReleaseWorkspace()
	if c.Smoothing, err = weights.MeasureSmoothing(ctx, shown); err != nil {
		return c, err
	}
	exact, err := everyLogit(ctx, graphRunner{model: weights, use: nn.Stored}, probe)
	if err != nil {
		return c, err
	}
	weights.Close()

	narrow, err := r.loadWeights(ctx, config, ggml.FormatInt8, c.Smoothing)
	if err != nil {
		return c, err
	}
	defer narrow.Close()
	firsts := newFirsts([]scheduler.Job{{Prompt: probe}}, nil)
	rounded, err := everyLogit(ctx, graphRunner{model: narrow, firsts: firsts}, probe)
	if c.Firsts = firsts.known; err == nil {
		c.KL, c.Greedy = drift(exact, rounded)
	}
	return c, err
}

// drift is the mean KL from exact, and the mean change in the log-probability of its best token.
func drift(exact, rounded []sampler.Logits) (kl, greedy float64) {
	for i, want := range exact {
		for token := range int32(len(want.All)) {
			kl += math.Exp(float64(want.Logprob(token))) * float64(want.Logprob(token)-rounded[i].Logprob(token))
		}
		best := want.Top[0].Token
		greedy += math.Abs(float64(want.Logprob(best) - rounded[i].Logprob(best)))
	}
	return kl / float64(len(exact)), greedy / float64(len(exact))
}

func everyLogit(ctx context.Context, runner graphRunner, tokens []int32) (_ []sampler.Logits, err error) {
	if runner.cache, err = runner.model.Backend.NewCache(runner.model.Heads, paging.Pages(len(tokens))); err != nil {
		return nil, err
	}
	defer runner.cache.Close()
	batch := scheduler.Batch{Tokens: tokens, Spans: []paging.Span{{Rows: len(tokens)}}}
	paging.NewPool(runner.cache.Pages).Extend(&batch.Spans[0].Context, len(tokens))
	for row := range tokens {
		batch.Outputs = append(batch.Outputs, scheduler.Output{Row: row, Want: sampler.Want{All: true, LogTotal: true}})
	}
	return runner.run(ctx, batch)
}
