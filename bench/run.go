package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"tipster/engine"
)

// Pass is the time and size of one pass of a workload.
type Pass struct {
	Seconds         float64 `json:"seconds"`
	Requests        int     `json:"requests"`
	PromptTokens    int64   `json:"prompt_tokens"`
	ComputedTokens  int64   `json:"computed_tokens"` // in generating; training counts none
	GeneratedTokens int64   `json:"generated_tokens"`
	TrainedTokens   int64   `json:"trained_tokens"`
}

// Spread is the time of every pass, in order, and its extremes.
type Spread struct {
	AllSeconds []float64 `json:"all_seconds"`
	MinSeconds float64   `json:"min_seconds"`
	MaxSeconds float64   `json:"max_seconds"`
}

// Setup says which model ran, and how.
type Setup struct {
	Model     string `json:"model"`
	Device    string `json:"device"`
	Precision string `json:"precision"`
	Kernels   string `json:"kernels"`
	Threads   int    `json:"threads"`
}

// Describe gives the setup of a model that was opened by that name.
func Describe(name string, model *engine.Model) Setup {
	info := model.Info()
	return Setup{name, info.Device, info.Precision, info.Kernels, info.Threads}
}

// Result describes the median pass of a workload.
type Result struct {
	Workload string `json:"workload"`
	Pass
	DeliveredTokens int64   `json:"delivered_tokens"` // prompts and replies, whatever they share
	TokensPerSecond float64 `json:"tokens_per_s"`     // generated or trained
	Spread
	Memory
	Setup
	Peers []PeerResult `json:"peers,omitempty"`

	// What a peer needs to do the same work.
	workload Workload
	seed     uint64
	passes   []Pass
}

// session is a workload's model, which it may close and open again.
type session struct {
	name    string
	options engine.Options
	model   *engine.Model
}

func (s *session) open(ctx context.Context) (err error) {
	s.model, err = engine.Open(ctx, s.name, s.options)
	return err
}

func (s *session) close() {
	if s.model != nil {
		s.model.Close()
	}
}

// Run times repeats passes, at least one. Each has text of its own, which no cache has seen.
//
// It loads the model for this workload alone, so that no other's cache counts as its memory. The
// caller must not have the same model open, as engine.Open would share that copy.
func (w Workload) Run(ctx context.Context, model string, options engine.Options, seed uint64, repeats int) (Result, error) {
	s := &session{name: model, options: options}
	if err := s.open(ctx); err != nil {
		return Result{}, fmt.Errorf("workload %s: %w", w.Name, err)
	}
	defer s.close()
	peak := watchMemory()
	result := Result{Workload: w.Name, Setup: Describe(model, s.model), workload: w, seed: seed}
	for i := range max(repeats, 1) {
		pass, err := w.work.pass(ctx, s, w.text(seed, i))
		if err != nil {
			return Result{}, fmt.Errorf("workload %s: %w", w.Name, err)
		}
		result.passes = append(result.passes, pass)
	}
	result.Memory = peak()
	result.Pass, result.Spread = summarize(result.passes)
	replyTokens := result.GeneratedTokens + result.TrainedTokens
	result.DeliveredTokens, result.TokensPerSecond = result.PromptTokens+replyTokens, float64(replyTokens)/result.Seconds
	return result, nil
}

func summarize(passes []Pass) (median Pass, spread Spread) {
	for _, pass := range passes {
		spread.AllSeconds = append(spread.AllSeconds, pass.Seconds)
	}
	spread.MinSeconds, spread.MaxSeconds = slices.Min(spread.AllSeconds), slices.Max(spread.AllSeconds)
	sorted := slices.SortedFunc(slices.Values(passes), func(a, b Pass) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return sorted[len(sorted)/2], spread
}

// counter keeps a total of the tokens that it has handled.
type counter interface{ Usage() engine.Usage }

// timed runs do, and returns how long it took and what the model counted meanwhile.
func timed(model counter, do func() error) (Pass, error) {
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
