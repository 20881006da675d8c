package engine

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"tipster/internal/testmodel"
	"tipster/llama"
	"tipster/lm"
)

// branching has prompts that part in mid-page, one longer than a batch, one of a single token, and repeats.
func branching() []lm.Request {
	long := randomTokens(1, 420)
	var requests []lm.Request
	for i, prompt := range [][]int32{long, long[:37], slices.Concat(long[:21], randomTokens(2, 30)), {7}, long[:37]} {
		requests = append(requests, sampled(prompt, 20, uint64(i)))
	}
	return requests
}

func TestEveryArchitectureMatchesLibllama(t *testing.T) {
	for _, c := range []struct {
		opts  Options
		limit float64
	}{
		{Options{Device: "cpu", Precision: "f32"}, 1e-4},
		{Options{Device: "cpu", Precision: "f32", Threads: 1}, 1e-4},
		{Options{Device: "cpu", Precision: "f32", Threads: 3}, 1e-4},
		{Options{Device: StockCPU, Precision: "f32"}, 1e-4},
		{Options{Device: StockCPU}, 5e-3},
		{Options{Device: "cpu", Precision: "bf16"}, 0.03},
		{Options{Device: "cpu", Precision: "int8"}, 0.12},
	} {
		for _, name := range tinyModels {
			t.Run(name+"/"+c.opts.Device+"/"+c.opts.Precision, func(t *testing.T) {
				m := open(t, name, c.opts)
				distance := openOracle(t, m, "").distance(must(m.Generate(t.Context(), branching()))(t))
				t.Log(distance)
				atMost(t, "the distance from libllama", distance, c.limit)
			})
		}
	}
}

func TestQuantizedFilesMatchLibllama(t *testing.T) {
	for _, kind := range []string{"F16", "BF16", "Q8_0", "Q4_0", "Q4_K_M", "Q5_K_M", "Q6_K"} {
		path := filepath.Join(t.TempDir(), kind+".gguf")
		if err := llama.Quantize(testmodel.Path(t, "random:tiny-qwen3"), path, kind); err != nil {
			t.Fatal(err)
		}
		for _, device := range []string{"cpu", StockCPU} {
			t.Run(kind+"/"+device, func(t *testing.T) {
				m := open(t, path, Options{Device: device})
				replies := must(m.Generate(t.Context(), branching()[1:]))(t)
				// libllama also rounds the activations, to 8 bits.
				atMost(t, "the distance from libllama", openOracle(t, m, "").distance(replies), 0.1)

				sequences := []lm.Sequence{weighted(replies[0].PromptIDs, replies[0].IDs)}
				gradient := func(m *Model) []float32 {
					l := movedLearner(t, m, lm.LoRA{Rank: 8, Alpha: 16, Targets: allTargets})
					must(l.Accumulate(t.Context(), sequences, 1))(t)
					return l.trainer.Gradient()
				}
				got, want := gradient(m), gradient(open(t, path, Options{Device: "cpu", Precision: "f32"}))
				atMost(t, "the gradient's distance from F32's", relativeDistance(got, want), 0.15)
			})
		}
	}
}

// TestSmolLM2MatchesTransformers compares up to the first token at which a near tie parts the two replies.
func TestSmolLM2MatchesTransformers(t *testing.T) {
	for name, file := range map[string]string{testmodel.Small: "smollm2-135m.json", testmodel.Medium: "smollm2-360m.json"} {
		var cases []struct {
			Messages  []lm.Message
			PromptIDs []int32 `json:"prompt_ids"`
			OutputIDs []int32 `json:"output_ids"`
			Logprobs  []float64
		}
		if err := json.Unmarshal(must(os.ReadFile(filepath.Join("testdata", file)))(t), &cases); err != nil {
			t.Fatal(err)
		}
		var requests []lm.Request
		for _, c := range cases {
			requests = append(requests, lm.Request{Input: lm.Input{Messages: c.Messages}, Sampling: lm.Sampling{MaxTokens: len(c.OutputIDs)}, Logprobs: true})
		}
		for precision, limit := range map[string]float64{"auto": 0.04, "int8": 0.04, "bf16": 0.02, "f32": 1e-4} {
			t.Run(file+"/"+precision, func(t *testing.T) {
				var sum, compared, all float64
				for i, reply := range must(open(t, name, Options{Device: "cpu", Precision: precision}).Generate(t.Context(), requests))(t) {
					c := cases[i]
					if !slices.Equal(reply.PromptIDs, c.PromptIDs) {
						t.Fatalf("case %d: prompt ids %v, want %v", i, reply.PromptIDs, c.PromptIDs)
					}
					for j := 0; j < len(reply.IDs) && reply.IDs[j] == c.OutputIDs[j]; j++ {
						sum, compared = sum+math.Abs(float64(reply.Logprobs[j])-c.Logprobs[j]), compared+1
					}
					all += float64(len(c.OutputIDs))
				}
				t.Logf("mean difference %.4g over %v of %v tokens", sum/compared, compared, all)
				atMost(t, "the mean difference", sum/compared, limit)
				atMost(t, "the share of tokens after the replies part", 1-compared/all, 0.6)
			})
		}
	}
}

func TestSelfCheckPasses(t *testing.T) {
	for _, device := range []string{"cpu", StockCPU} {
		checks := must(SelfCheck(t.Context(), Options{Device: device}))(t)
		if len(checks) == 0 {
			t.Error("nothing was checked")
		}
		for _, check := range checks {
			t.Log(device, check)
			atMost(t, device+": "+check.Name, check.Error, check.Limit)
		}
	}
}

// TestOlderCPUs runs the comparisons again in a process where oneDNN, and so tipster, sees less of the CPU.
func TestOlderCPUs(t *testing.T) {
	for _, isa := range []string{"AVX2", "AVX512_CORE", "AVX512_CORE_VNNI"} {
		command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=EveryArchitecture/.*/cpu$|SelfCheck|TrainerTerms")
		command.Env = append(os.Environ(), "ONEDNN_MAX_CPU_ISA="+isa)
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", isa, err, output)
		}
	}
}
