package engine

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"tipster/engine/gguf"
	"tipster/engine/paging"
	"tipster/engine/scheduler"
	"tipster/internal/testmodel"
	"tipster/llama"
	"tipster/lm"
)

var exactCPU = Options{Device: "cpu", Precision: "f32"}

func eachOther(t *testing.T, test func(t *testing.T, m *Model)) {
	for _, name := range testmodel.Others {
		t.Run(name, func(t *testing.T) { test(t, open(t, testmodel.Other(t, name), exactCPU)) })
	}
}

// crowd leaves one long prompt at many points, with cold samples that fork late and end at different times.
func crowd(n int) []lm.Request {
	requests := branching()
	for i := range n {
		prompt := slices.Concat(requests[0].Tokens[:i/3*7%60], randomTokens(uint64(i/3), 1+i/3%5))
		request := sampled(prompt, 1+i%13, uint64(i))
		request.Temperature, request.TopK = 0.5, i%2*3
		requests = append(requests, request)
	}
	return requests
}

// worst is the largest difference between a reply's log-probability and the oracle's.
func (o oracle) worst(replies []lm.Reply) (worst float64) {
	for _, reply := range replies {
		for i, row := range o(reply.PromptIDs, reply.IDs, 1) {
			worst = max(worst, math.Abs(row[reply.IDs[i]]-float64(reply.Logprobs[i])))
		}
	}
	return worst
}

func TestBatchesOfOtherArchitecturesMatchOneSequenceAtATime(t *testing.T) {
	eachOther(t, func(t *testing.T, m *Model) {
		if info := m.Info(); info.Runner != LibllamaRunner || info.Context != 2048 {
			t.Fatalf("info %+v", info)
		}
		oracle := openOracle(t, m, "")
		atMost(t, "the worst error", oracle.worst(must(m.Generate(t.Context(), crowd(libllamaCPULimits.Jobs+10)))(t)), 5e-3)
		m.libllama.limits = scheduler.Limits{Rows: 24, Jobs: 5, Forks: 2}
		atMost(t, "the worst error with few slots", oracle.worst(must(m.Generate(t.Context(), crowd(30)))(t)), 5e-3)
		m.libllama.limits = libllamaGPULimits
		atMost(t, "the worst error with every slot", oracle.worst(must(m.Generate(t.Context(), crowd(260)))(t)[250:]), 5e-3)
	})
}

func TestOtherArchitecturesAtTheirDefaultPrecision(t *testing.T) {
	for _, name := range testmodel.Others {
		m := open(t, testmodel.Other(t, name), Options{Threads: 1})
		atMost(t, name+"'s mean error", openOracle(t, m, "").distance(must(m.Generate(t.Context(), crowd(20)))(t)), 0.02)
	}
}

func TestOtherArchitecturesScore(t *testing.T) { eachOther(t, checkScores) }

func TestOtherArchitecturesComputeASharedPrefixOnce(t *testing.T) { eachOther(t, checkSharing) }

func TestOtherArchitecturesCanBeCancelled(t *testing.T) { eachOther(t, checkCancelling) }

func TestBothRunnersWriteTheSameReplies(t *testing.T) {
	requests := append(crowd(40), hot(20, 30)...)
	for _, name := range tinyModels {
		graph, forced := open(t, name, exactCPU), open(t, name, Options{Device: "CPU" + LibllamaSuffix, Precision: "f32"})
		if graph.Info().Runner != GraphRunner || forced.Info().Runner != LibllamaRunner || graph.CanTrain() != nil {
			t.Fatalf("the runners are %s and %s", graph.Info().Runner, forced.Info().Runner)
		}
		want := must(graph.Generate(t.Context(), requests))(t)
		for i, got := range must(forced.Generate(t.Context(), requests))(t) {
			if !slices.Equal(got.IDs, want[i].IDs) || got.Text != want[i].Text || got.Finish != want[i].Finish {
				t.Fatalf("%s, request %d: got %+v, want %+v", name, i, got, want[i])
			}
			atMost(t, "the relative distance of the log-probabilities", relativeDistance(got.Logprobs, want[i].Logprobs), 1e-3)
		}
	}
}

func TestAStretchedContextGoesToLibllama(t *testing.T) {
	m := open(t, altered(t, "", func(w *gguf.Writer) { w.SetFloat32("llama.rope.scaling.factor", 4) }), exactCPU)
	atMost(t, "the worst error", openOracle(t, m, "").worst(must(m.Generate(t.Context(), branching()))(t)), 5e-3)
	if err := m.CanTrain(); err == nil || !strings.Contains(err.Error(), "stretches its context") {
		t.Errorf("error %v", err)
	}
}

func TestOtherArchitecturesSayWhatCanBeTrained(t *testing.T) {
	m := open(t, testmodel.Other(t, "gemma2"), Options{})
	_, learning := m.NewLearner(lm.LoRA{Rank: 8, Alpha: 16, Targets: allTargets})
	_, adapting := m.WithAdapter("adapter.gguf")
	for _, err := range []error{m.CanTrain(), learning, adapting} {
		if err == nil || !strings.Contains(err.Error(), `"gemma2"`) || !strings.Contains(err.Error(), "llama, qwen2, qwen3") {
			t.Errorf("error %v", err)
		}
	}
}

func TestWhatLibllamaCannotRunIsRefused(t *testing.T) {
	named := func(architecture string) func(*gguf.Writer) {
		return func(w *gguf.Writer) {
			w.SetString("general.architecture", architecture)
			for key, n := range map[string]uint32{"block_count": 2, "context_length": 64, "embedding_length": 64, "feed_forward_length": 128, "attention.head_count": 4} {
				w.SetUint32(architecture+"."+key, n)
			}
			w.SetFloat32(architecture+".attention.layer_norm_rms_epsilon", 1e-5)
		}
	}
	for _, c := range []struct {
		change    func(*gguf.Writer)
		precision string
		want      string
	}{
		{named("t5"), "", "decoder-only"},
		{func(w *gguf.Writer) { named("bert")(w); w.SetBool("bert.attention.causal", false) }, "", "decoder-only"},
		{func(w *gguf.Writer) { w.SetUint32("gemma2.pooling_type", 3) }, "", "decoder-only"},
		{named("novel"), "", "unknown model architecture: 'novel'"},
		{named("gemma3"), "", "missing tensor"},
		{func(w *gguf.Writer) { w.SetUint32("gemma2.attention.head_count_kv", 3) }, "", "3 key heads"},
		{func(*gguf.Writer) {}, "int8", "no int8 products"},
	} {
		_, err := Open(t.Context(), testmodel.Other(t, "gemma2", c.change), Options{Precision: c.precision})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("error %v, want %q", err, c.want)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(cancelled, testmodel.Other(t, "gemma2"), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}

func TestMemoryIsMeasured(t *testing.T) {
	const keysAndValues, convolution, state = 2 * 64 * 4, 3 * 128 * 4, 16 * 128 * 4 // of a layer
	for name, want := range map[string][2]int{"gemma2": {2 * keysAndValues, 0}, "mamba": {0, 2 * (convolution + state)}} {
		m := open(t, testmodel.Other(t, name), exactCPU).libllama
		if got := [2]int{m.TokenBytes / 100, m.SlotBytes / 1000}; !reflect.DeepEqual(got, [2]int{want[0] / 100, want[1] / 1000}) {
			t.Errorf("%s takes %d bytes a token and %d a slot, want about %v", name, m.TokenBytes, m.SlotBytes, want)
		}
	}
}

func TestADecoderFitsItsJobsAndItsBudget(t *testing.T) {
	m := &libllamaModel{Model: &llama.Model{Vocabulary: 50000, TokenBytes: 1e5, SlotBytes: 5e7, PairBytes: 12}, limits: libllamaGPULimits}
	var jobs []scheduler.Job
	for i := range 500 {
		jobs = append(jobs, scheduler.Job{Prompt: randomTokens(uint64(i), 1000), MaxTokens: 200})
	}
	for _, budget := range []int{1e9, 1e10, 1e11} {
		limits := m.fit(jobs, budget, 0)
		size := decoderSize(limits)
		used := size.Tokens*m.TokenBytes + size.Slots*m.SlotBytes
		if used > budget || used < budget/3 || size.Slots > llama.MaxSlots {
			t.Errorf("a budget of %d gives %+v, which takes %d", budget, size, used)
		}
	}
	if limits := m.fit(jobs[:1], 1e11, 0); limits.Jobs != 1 || limits.Pages*paging.PageTokens != 1280 {
		t.Errorf("one job gets %+v", limits)
	}
}
