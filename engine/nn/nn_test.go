package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tipster/llama/ggml"
)

// eachForm runs a test on the stock kernels and, where the CPU has them, on the tuned ones.
func eachForm(t *testing.T, test func(t *testing.T, p *Pass)) {
	devices := ggml.Devices()
	for name, tuned := range map[string]bool{"stock": false, "tuned": ggml.InstructionSet() != ""} {
		t.Run(name, func(t *testing.T) {
			device, err := devices[len(devices)-1].Open(2)
			if err != nil {
				t.Fatal(err)
			}
			defer device.Close()
			p := (&Backend{Device: device, Tuned: tuned}).NewPass(Training, 200)
			defer p.Graph.Close()
			test(t, p)
		})
	}
}

func compute(t *testing.T, p *Pass, results ...Tensor) {
	t.Helper()
	for _, result := range results {
		p.Graph.Keep(result)
	}
	if err := p.Graph.Compute(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func near(t *testing.T, what string, got float32, want float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) < 1e-4) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestKLAndItsGradient(t *testing.T) {
	eachForm(t, func(t *testing.T, p *Pass) {
		g := p.Graph
		policy := g.Floats([]float32{float32(math.Log(0.9)), float32(math.Log(0.1))}, 2)
		terms, back := p.Policy(policy, g.Floats([]float32{0, 0}, 2), g.Ints([]int32{0}, 1), 1)
		gradient := back(g.Floats([]float32{0, 0, 1}, 3))
		compute(t, p, terms, gradient)
		near(t, "entropy", ggml.Read[float32](terms)[1], 0.3251)
		near(t, "KL", ggml.Read[float32](terms)[2], 0.3681)
		near(t, "the first logit's gradient", ggml.Read[float32](gradient)[0], 0.1978)
	})
}

func TestLogprobIsAtTheSamplingTemperature(t *testing.T) {
	eachForm(t, func(t *testing.T, p *Pass) {
		logits := p.Graph.Floats([]float32{1, 0}, 2)
		terms, _ := p.Policy(logits, logits, p.Graph.Ints([]int32{0}, 1), 0.6)
		compute(t, p, terms)
		near(t, "the log-probability", ggml.Read[float32](terms)[0], -0.1730)
	})
}

func TestAnImpossibleTokenAddsNothing(t *testing.T) {
	eachForm(t, func(t *testing.T, p *Pass) {
		g := p.Graph
		terms, back := p.Policy(g.Floats([]float32{500, -500}, 2), g.Floats([]float32{500, 0}, 2), g.Ints([]int32{0}, 1), 1)
		gradient := back(g.Floats([]float32{1, 1, 1}, 3))
		compute(t, p, terms, gradient)
		for _, value := range slices.Concat(ggml.Read[float32](terms)[:3], ggml.Read[float32](gradient)) {
			near(t, "a term or gradient", value, 0)
		}
	})
}

func TestTopKAndLogSumExpOfARowThatFillsNoVector(t *testing.T) {
	const n, k = 1003, 20
	random, logits, total := rand.New(rand.NewPCG(1, 1)), make([]float32, n), 0.0
	for token, rank := range random.Perm(n) {
		logits[token] = -float32(rank+1) / 100
	}
	logits[n-1] = 0
	for _, logit := range logits {
		total += math.Exp(float64(logit))
	}
	eachForm(t, func(t *testing.T, p *Pass) {
		x := p.Graph.Floats(logits, n)
		best, logTotal := p.Pick(x, p.TopK(x, k)), p.LogSumExp(x)
		compute(t, p, best, logTotal)
		if got, want := slices.Sorted(slices.Values(ggml.Read[float32](best))), slices.Sorted(slices.Values(logits))[n-k:]; !slices.Equal(got, want) {
			t.Errorf("the best logits are %v, want %v", got, want)
		}
		near(t, "the log of the total", ggml.Read[float32](logTotal)[0], math.Log(total))
	})
}

func TestTopKOfLongRowsFindsThoseThatShareABlock(t *testing.T) {
	const n, rows = 19 * 512, 3
	random, logits := rand.New(rand.NewPCG(2, 2)), make([]float32, n*rows)
	for i, rank := range random.Perm(len(logits)) {
		logits[i] = float32(rank)
	}
	slices.Sort(logits[n : 2*n]) // the best are neighbours
	for _, k := range []int{1, 20, ggml.MaxTopK} {
		eachForm(t, func(t *testing.T, p *Pass) {
			x := p.Graph.Floats(logits, n, rows)
			best := p.Pick(x, p.TopK(x, k))
			compute(t, p, best)
			for row := range rows {
				got, want := slices.Sorted(slices.Values(ggml.Read[float32](best)[row*k:][:k])), slices.Sorted(slices.Values(logits[row*n:][:n]))[n-k:]
				if !slices.Equal(got, want) {
					t.Errorf("the best %d of row %d are %v, want %v", k, row, got, want)
				}
			}
		})
	}
}
