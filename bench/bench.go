// Package bench times the engine on the kinds of work that learning a prompt is made of. Its text
// is seeded filler, since only the shape of the work decides the time.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"

	"tipster/engine"
	"tipster/lm"
)

// Workload is a fixed amount of work.
type Workload struct {
	Name    string
	Summary string
	Default bool // run when no workload is named
	work    work
}

// work warms a model up, and then times one pass.
type work interface {
	pass(ctx context.Context, model *engine.Model, rng *rand.Rand) (Pass, error)
}

// Workloads lists every workload.
func Workloads() []Workload {
	return []Workload{
		{"labels", "8 prompts x 64 sentences, 2 greedy tokens each", true,
			grid{prompts: 8, inputs: 64, input: sentence, sampling: lm.Sampling{MaxTokens: 2, IgnoreEOS: true}}},
		{"rollouts", "4 tips x 32 Countdown problems, 128 sampled tokens each", true,
			grid{prompts: 4, inputs: 32, input: shortCountdown, sampling: sampled(128)}},
		{"update", "one LoRA update on 16 replies of 128 tokens after a prompt of 192", true,
			update{replies: 16, promptTokens: 192, replyTokens: 128}},
		{"step", "16 tips x 256 Countdown problems, 32 sampled tokens each", false,
			grid{prompts: 16, inputs: 256, input: countdown, sampling: sampled(32)}},
	}
}

// Select returns the named workloads, or the default ones if none is named.
func Select(names []string) ([]Workload, error) {
	all := Workloads()
	if len(names) == 0 {
		return slices.DeleteFunc(all, func(w Workload) bool { return !w.Default }), nil
	}
	known := make([]string, len(all))
	for i, workload := range all {
		known[i] = workload.Name
	}
	selected := make([]Workload, len(names))
	for i, name := range names {
		found := slices.Index(known, name)
		if found < 0 {
			return nil, fmt.Errorf("unknown workload %q; use one of %s", name, strings.Join(known, ", "))
		}
		selected[i] = all[found]
	}
	return selected, nil
}

// Pass is the time and size of one pass of a workload.
type Pass struct {
	Seconds         float64 `json:"seconds"`
	Requests        int     `json:"requests"`
	PromptTokens    int64   `json:"prompt_tokens"`
	ComputedTokens  int64   `json:"computed_tokens"` // in generating; training counts none
	GeneratedTokens int64   `json:"generated_tokens"`
	TrainedTokens   int64   `json:"trained_tokens"`
}

// Result describes the median pass of a workload.
type Result struct {
	Workload string `json:"workload"`
	Pass
	TokensPerSecond float64   `json:"tokens_per_s"` // generated or trained
	AllSeconds      []float64 `json:"all_seconds"`
	PeakMemory      int64     `json:"peak_memory_bytes"` // resident, of the whole process so far
}

// Run times repeats passes, at least one. Each has text of its own, which no cache has seen.
func (w Workload) Run(ctx context.Context, model *engine.Model, seed uint64, repeats int) (Result, error) {
	result := Result{Workload: w.Name}
	passes := make([]Pass, max(repeats, 1))
	for i := range passes {
		pass, err := w.work.pass(ctx, model, rand.New(rand.NewPCG(seed, uint64(i))))
		if err != nil {
			return Result{}, fmt.Errorf("workload %s: %w", w.Name, err)
		}
		passes[i] = pass
		result.AllSeconds = append(result.AllSeconds, pass.Seconds)
	}
	slices.SortFunc(passes, func(a, b Pass) int { return cmp.Compare(a.Seconds, b.Seconds) })
	result.Pass = passes[len(passes)/2]
	result.TokensPerSecond = float64(result.GeneratedTokens+result.TrainedTokens) / result.Seconds

	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	result.PeakMemory = usage.Maxrss << 10
	return result, err
}

// timed runs do, and returns how long it took and what the model counted meanwhile.
func timed(model *engine.Model, do func() error) (Pass, error) {
	before, began := model.Usage(), time.Now()
	err := do()
	seconds, after := time.Since(began).Seconds(), model.Usage()
	return Pass{
		Seconds:         seconds,
		PromptTokens:    after.PromptTokens - before.PromptTokens,
		ComputedTokens:  after.ComputedTokens - before.ComputedTokens,
		GeneratedTokens: after.GeneratedTokens - before.GeneratedTokens,
	}, err
}
