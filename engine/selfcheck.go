package engine

import (
	"context"
	"math"
	"math/rand/v2"

	"tipster/lm"
)

// Check is one comparison of SelfCheck.
type Check struct {
	Name         string
	Error, Limit float64
}

// Passed is false for an Error that is NaN.
func (c Check) Passed() bool { return c.Error <= c.Limit }

// SelfCheck runs a small random model with the given options, and compares its log-probabilities and
// LoRA gradients with those of ggml's stock F32 operations on the CPU.
func SelfCheck(ctx context.Context, opts Options) ([]Check, error) {
	const model = "random:tiny-qwen2"
	reference, err := Open(ctx, model, Options{Device: StockCPU, Precision: "f32", Threads: opts.Threads})
	if err != nil {
		return nil, err
	}
	defer reference.Close()
	tested, err := Open(ctx, model, opts)
	if err != nil {
		return nil, err
	}
	defer tested.Close()

	var requests []lm.Request
	for i, text := range []string{"Name a colour.", "Name a colour that the sea can have, and say when it has it."} {
		in := lm.Input{Messages: []lm.Message{{Role: lm.User, Content: text}}}
		sampling := lm.Sampling{MaxTokens: 24, Temperature: 1, TopK: 20, IgnoreEOS: true}
		requests = append(requests, lm.Request{Input: in, Sampling: sampling, Noise: lm.Noise{Example: uint64(i)}, Logprobs: true})
	}
	replies, err := tested.Generate(ctx, requests)
	if err != nil {
		return nil, err
	}
	var sequences []lm.Sequence
	for _, reply := range replies {
		s := lm.Sequence{Prompt: reply.PromptIDs, Reply: reply.IDs}
		for range reply.IDs {
			s.Weights = append(s.Weights, lm.Terms{Logprob: -1, Entropy: -0.5, KL: 0.5})
		}
		sequences = append(sequences, s)
	}
	terms, want, err := reference.probe(ctx, sequences)
	if err != nil {
		return nil, err
	}
	_, got, err := tested.probe(ctx, sequences)
	if err != nil {
		return nil, err
	}

	var distance, tokens float64
	for i, reply := range replies {
		for j, logprob := range reply.Logprobs {
			distance, tokens = distance+math.Abs(float64(logprob)-terms[i][j].Logprob), tokens+1
		}
	}
	return []Check{
		{"log-probabilities (mean difference)", distance / tokens, 0.15},
		{"LoRA gradients (relative difference)", relativeDistance(got, want), 0.1},
	}, nil
}

// probe returns the plain model's terms, and the gradient under a fixed adapter whose B is not zero.
func (m *Model) probe(ctx context.Context, sequences []lm.Sequence) ([][]lm.Terms, []float32, error) {
	l, err := m.newLearner(lm.LoRA{Rank: 8, Alpha: 16, Targets: lm.LoRATargets()})
	if err != nil {
		return nil, nil, err
	}
	defer l.Close()
	terms, err := l.Measure(ctx, sequences, 1)
	if err != nil {
		return nil, nil, err
	}
	weights, random := l.trainer.Weights(), rand.New(rand.NewPCG(1, 1))
	for i := range weights {
		weights[i] += float32(random.NormFloat64() * 0.02)
	}
	l.trainer.SetWeights(weights)
	_, err = l.Accumulate(ctx, sequences, 1)
	return terms, l.trainer.Gradient(), err
}

func relativeDistance(got, want []float32) float64 {
	var wrong, whole float64
	for i := range want {
		wrong, whole = math.Hypot(wrong, float64(got[i]-want[i])), math.Hypot(whole, float64(want[i]))
	}
	return wrong / whole
}
