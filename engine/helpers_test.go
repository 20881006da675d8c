package engine

import (
	"math"
	"math/rand/v2"
	"testing"

	"tipster/internal/testmodel"
	"tipster/llama"
	"tipster/llama/ggml"
	"tipster/lm"
)

var (
	tinyModels = []string{"random:tiny-llama", "random:tiny-qwen2", "random:tiny-qwen3"}
	allTargets = lm.LoRATargets()
	// exactOptions are the two forms of the graph, with no rounding beyond F32's.
	exactOptions = []Options{{Device: "cpu", Precision: "f32"}, {Device: StockCPU, Precision: "f32"}}
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func open(t testing.TB, name string, opts Options) *Model {
	t.Helper()
	if format, named := precisions[opts.Precision]; named && opts.Device == "cpu" && format != ggml.FormatF32 && !format.Supported() {
		t.Skipf("this CPU has no %s products", opts.Precision)
	}
	m := must(Open(t.Context(), testmodel.Path(t, name), opts))(t)
	t.Cleanup(m.Close)
	return m
}

// eachExact runs a test on every architecture, in both forms of the graph.
func eachExact(t *testing.T, test func(t *testing.T, m *Model)) {
	for _, name := range tinyModels {
		for _, opts := range exactOptions {
			t.Run(name+"/"+opts.Device, func(t *testing.T) { test(t, open(t, name, opts)) })
		}
	}
}

// randomTokens are bytes, which every random vocabulary starts with.
func randomTokens(seed uint64, n int) []int32 {
	random, tokens := rand.New(rand.NewPCG(seed, 0)), make([]int32, n)
	for i := range tokens {
		tokens[i] = random.Int32N(256)
	}
	return tokens
}

func sampled(prompt []int32, tokens int, sample uint64) lm.Request {
	return lm.Request{
		Input:    lm.Input{Tokens: prompt},
		Sampling: lm.Sampling{MaxTokens: tokens, Temperature: 1, IgnoreEOS: true},
		Noise:    lm.Noise{Sample: sample},
		Logprobs: true,
	}
}

// movedLearner has an adapter whose B is not zero.
func movedLearner(t testing.TB, m *Model, spec lm.LoRA) *learner {
	t.Helper()
	l := must(m.newLearner(spec))(t)
	t.Cleanup(l.Close)
	weights, random := l.trainer.Weights(), rand.New(rand.NewPCG(2, 0))
	for i := range weights {
		weights[i] += float32(random.NormFloat64() * 0.02)
	}
	l.trainer.SetWeights(weights)
	return l
}

// logSoftmax is that of the first n logits at a temperature.
func logSoftmax(logits []float32, n int, temperature float64) []float64 {
	total, logprobs := 0.0, make([]float64, n)
	for _, logit := range logits[:n] {
		total += math.Exp(float64(logit) / temperature)
	}
	for i := range logprobs {
		logprobs[i] = float64(logits[i])/temperature - math.Log(total)
	}
	return logprobs
}

// oracle gives libllama's distribution before each token of a reply.
type oracle func(prompt, reply []int32, temperature float64) [][]float64

func openOracle(t testing.TB, m *Model, adapter string) oracle {
	t.Helper()
	reference := must(llama.OpenReference(m.Info().Path, adapter))(t)
	t.Cleanup(reference.Close)
	return func(prompt, reply []int32, temperature float64) [][]float64 {
		logits := must(reference.Logits(append(prompt[:len(prompt):len(prompt)], reply...)))(t)
		rows := make([][]float64, len(reply))
		for i := range rows {
			rows[i] = logSoftmax(logits[len(prompt)-1+i], m.Info().Vocabulary, temperature)
		}
		return rows
	}
}

// distance is the mean difference between the replies' log-probabilities and the oracle's.
func (o oracle) distance(replies []lm.Reply) float64 {
	sum, n := 0.0, 0.0
	for _, reply := range replies {
		for i, row := range o(reply.PromptIDs, reply.IDs, 1) {
			sum, n = sum+math.Abs(row[reply.IDs[i]]-float64(reply.Logprobs[i])), n+1
		}
	}
	return sum / n
}

func atMost(t testing.TB, what string, got, limit float64) {
	t.Helper()
	if !(got <= limit) {
		t.Errorf("%s is %.3g, over %.3g", what, got, limit)
	}
}
