package engine

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"tipster/engine/scheduler"
	"tipster/llama/ggml"
	"tipster/lm"
)

// pretended has the CPU compute as a GPU would, under CUDA's rules, with limits that small calls reach.
func pretended(p *ggml.Pretence, rows, jobs int) placement {
	return placement{device: ggml.Pretend(p), threads: 1, format: ggml.FormatBF16, limits: scheduler.Limits{Rows: rows, Jobs: jobs}}
}

func openPlaced(t testing.TB, name string, where placement) *Model {
	m := must(openAt(t.Context(), name, where, Options{}))(t)
	t.Cleanup(m.Close)
	return m
}

// uneven has ragged prompts and replies, shared prefixes, samples that part, and contexts either side of 256.
func uneven() []lm.Request {
	var requests []lm.Request
	for i := range 30 {
		problem := i / 3
		prompt := slices.Concat(randomTokens(1, 250)[:[]int{250, 30, 0}[problem%3]], randomTokens(uint64(problem), 1+problem*5%17))
		request := sampled(prompt, 1+i*7%12, uint64(i))
		request.Temperature, request.TopK = 0.5, 4
		requests = append(requests, request)
	}
	return requests
}

func TestSlotsGiveTheRepliesOfPagesAndOfLibllama(t *testing.T) {
	spec := lm.LoRA{Rank: 4, Alpha: 8, Targets: allTargets}
	for i, name := range tinyModels {
		t.Run(name, func(t *testing.T) {
			where := must(place(exactOptions[1]))(t)
			where.limits = []scheduler.Limits{{Rows: 16, Jobs: 7}, {Rows: 100, Jobs: 5}, {Rows: 384, Jobs: 30}}[i]
			stock, tuned := movedLearner(t, openPlaced(t, name, where), spec), movedLearner(t, open(t, name, exactOptions[0]), spec)
			got, want := must(stock.Generate(t.Context(), uneven()))(t), must(tuned.Generate(t.Context(), uneven()))(t)
			for j := range want {
				if !slices.Equal(got[j].IDs, want[j].IDs) {
					t.Fatalf("reply %d is %v, want %v", j, got[j].IDs, want[j].IDs)
				}
				atMost(t, "the distance from the tuned form", relativeDistance(got[j].Logprobs, want[j].Logprobs), 1e-4)
			}
			path := t.TempDir() + "/adapter.gguf"
			if err := stock.Save(path); err != nil {
				t.Fatal(err)
			}
			atMost(t, "the distance from libllama", openOracle(t, open(t, name, exactOptions[0]), path).distance(got[:9]), 1e-4)
		})
	}
}

func TestEveryWayOfSamplingSharesABatchOnAGPU(t *testing.T) {
	m := openPlaced(t, "random:probe", pretended(&ggml.Pretence{}, 16, 16))
	var requests []lm.Request
	for i, s := range []lm.Sampling{
		{}, {Temperature: 1e-300}, {Temperature: 1e300}, {Temperature: 1}, {Temperature: 1}, {Temperature: 0.7},
		{Temperature: 1, TopP: 0.9}, {Temperature: 1, TopK: 128}, {Temperature: 1, TopK: 500},
	} {
		s.MaxTokens, s.IgnoreEOS = 3, true
		requests = append(requests, lm.Request{Input: lm.Input{Tokens: []int32{1, 2}}, Sampling: s, Noise: lm.Noise{Sample: uint64(i)}, Logprobs: true})
	}
	replies := must(m.Generate(t.Context(), requests))(t)
	atMost(t, "the distance from libllama", openOracle(t, m, "").distance(replies), 0.03)
	if !slices.Equal(replies[0].IDs, replies[1].IDs) || slices.Equal(replies[3].IDs, replies[4].IDs) {
		t.Errorf("a cold draw should be greedy, and two samples should differ: %v", replies)
	}
	for i := range requests {
		if alone := must(m.Generate(t.Context(), requests[i:i+1]))(t)[0]; !reflect.DeepEqual(alone.IDs, replies[i].IDs) {
			t.Errorf("request %d alone gives %v, and among others %v", i, alone.IDs, replies[i].IDs)
		}
	}
}

func TestCancellingStopsBothLanes(t *testing.T) {
	card := &ggml.Pretence{}
	m := openPlaced(t, tinyModels[1], pretended(card, 128, 4))
	weights := card.Used
	if checkCancelling(t, m); card.Used != weights {
		t.Errorf("%d bytes are in use, and the weights take %d", card.Used, weights)
	}
}

func TestDrawsByBlockFollowTheDistribution(t *testing.T) {
	const draws, temperature = 4000, 0.8
	m, requests := open(t, "random:tiny-qwen2", exactOptions[1]), hot(draws, 1)
	for i := range requests {
		requests[i].Temperature = temperature
	}
	counts := make([]float64, m.Info().Vocabulary)
	for _, reply := range must(m.Generate(t.Context(), requests))(t) {
		counts[reply.IDs[0]]++
	}
	for token, logprob := range openOracle(t, m, "")(requests[0].Tokens, []int32{0}, temperature)[0] {
		if due := draws * math.Exp(logprob); math.Abs(counts[token]-due) > 4*math.Sqrt(due)+2 {
			t.Errorf("token %d was drawn %v times, for %.1f due", token, counts[token], due)
		}
	}
}

func TestTrainingPastOneBandMatchesTheTunedForm(t *testing.T) {
	prompt, spec := randomTokens(1, 30), lm.LoRA{Rank: 4, Alpha: 8, Targets: allTargets}
	sequences := []lm.Sequence{weighted(prompt, randomTokens(2, 300)), weighted(prompt, randomTokens(3, 260)), weighted(prompt, randomTokens(4, 1))}
	gpu, tuned := movedLearner(t, openPlaced(t, tinyModels[1], pretended(&ggml.Pretence{}, 16, 4)), spec), movedLearner(t, open(t, tinyModels[1], exactOptions[0]), spec)
	must(gpu.Accumulate(t.Context(), sequences, 1))(t)
	must(tuned.Accumulate(t.Context(), sequences, 1))(t)
	atMost(t, "the gradients' distance", relativeDistance(gpu.trainer.Gradient(), tuned.trainer.Gradient()), 1e-4)
}

// changing is a card on which one operation's F32 results come out changed.
func changing(op string, change func(values []float32)) *ggml.Pretence {
	return &ggml.Pretence{After: func(node ggml.Tensor) {
		if node.Op() == op {
			values := ggml.Read[float32](node)
			change(values)
			node.Write(0, ggml.Bytes(values))
		}
	}}
}

func times(factor float32) func([]float32) {
	return func(values []float32) {
		for i := range values {
			values[i] *= factor
		}
	}
}

func TestACardThatOnlyRoundsIsTrustedAndCheckedOnce(t *testing.T) {
	t.Setenv("TIPSTER_CACHE", t.TempDir())
	products := 0
	where := pretended(changing("MUL_MAT", func(values []float32) { // more than cuBLAS rounds, which spares F32 products
		products++
		ggml.BF16.Decode(values, ggml.BF16.Encode(values))
	}), 64, 4)
	for i, checked := range []bool{true, false} {
		products = 0
		if err := trust(t.Context(), where, Options{}); err != nil || (products > 0) != checked {
			t.Errorf("run %d: %d products, error %v", i, products, err)
		}
	}
	other := where
	if other.device.Description = "another card"; fingerprint(other) == fingerprint(where) {
		t.Error("another card would share the verdict")
	}
}

func TestAFaultyCardIsRefusedEveryTime(t *testing.T) {
	t.Setenv("TIPSTER_CACHE", t.TempDir())
	where := pretended(changing("FLASH_ATTN_EXT", func(values []float32) { clear(values[len(values)-14*64:]) }), 64, 4)
	defer func(models []string) { quickModels = models }(quickModels)
	quickModels = quickModels[:1]
	for range 2 {
		err := trust(t.Context(), where, Options{})
		if err == nil || !strings.Contains(err.Error(), "disagrees with the CPU (random:probe: logits") || !strings.Contains(err.Error(), "--device cpu") {
			t.Errorf("error %v", err)
		}
	}
}

func TestTheSelfCheckNamesEachKindOfFault(t *testing.T) {
	for want, card := range map[string]*ggml.Pretence{
		"logits (mean":   changing("POOL_2D", slices.Reverse),
		"draws":          changing("CUMSUM", func(values []float32) { clear(values[:len(values)/2]) }),
		"terms":          changing("SOFT_MAX", times(0.7)),
		"LoRA gradients": changing("SOFT_MAX_BACK", times(0.7)),
		"AdamW":          changing("OPT_STEP_ADAMW", times(0.99)),
	} {
		checks := must(selfCheck(t.Context(), quickModels[:1], pretended(card, 64, 4), Options{}))(t)
		if !slices.ContainsFunc(checks, func(c Check) bool { return !c.Passed() && strings.Contains(c.Name, want) }) {
			t.Errorf("%s did not fail: %v", want, checks)
		}
	}
}
