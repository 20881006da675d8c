package engine

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"tipster/engine/sampler"
	"tipster/engine/scheduler"
	"tipster/lm"
)

// This file is the work that the self-check gives to two copies of a model.

// compare runs the same work on both. The limits leave room for bf16's rounding; a tuned CPU may use int8.
func compare(ctx context.Context, tested, reference *Model) ([]Check, error) {
	checks, err := compareLogits(ctx, adapted{model: tested.resident}, adapted{model: reference.resident})
	if err != nil || tested.libllama != nil {
		return checks, err
	}
	var learners [2]*learner
	for i, m := range []*Model{tested, reference} {
		l, err := m.newProbe()
		if err != nil {
			return nil, err
		}
		defer l.Close()
		learners[i] = l
	}
	logits, err := compareLogits(ctx, learners[0].adapted, learners[1].adapted)
	if err != nil {
		return nil, err
	}
	for i, check := range logits {
		checks[i].Error = max(checks[i].Error, check.Error)
	}
	training, err := compareTraining(ctx, learners[0], learners[1])
	return append(checks, training...), err
}

// newProbe has a fixed adapter whose B is not zero.
func (m *Model) newProbe() (*learner, error) {
	l, err := m.newLearner(lm.LoRA{Rank: 32, Alpha: 32, Targets: lm.LoRATargets()})
	if err != nil {
		return nil, err
	}
	weights, random := l.trainer.Weights(), rand.New(rand.NewPCG(1, 1))
	for i := range weights {
		weights[i] += float32(random.NormFloat64() * 0.005)
	}
	l.trainer.SetWeights(weights)
	return l, nil
}

// randomTokens are the same for the same seed.
func (r *resident) randomTokens(seed, n int) []int32 {
	random, tokens := rand.New(rand.NewPCG(uint64(seed), 2)), make([]int32, n)
	for i := range tokens {
		tokens[i] = random.Int32N(int32(r.tokenizer.Size()))
	}
	return tokens
}

// witness feeds a given reply, so that rounding cannot part the two copies, and shows each row to see.
type witness struct {
	reply []int32
	at    int
	want  sampler.Want
	see   func(at int, l sampler.Logits)
}

func (w *witness) Want() sampler.Want { return w.want }

func (w *witness) Next(l sampler.Logits) (int32, bool) {
	w.see(w.at, l)
	w.at++
	return w.reply[w.at-1], w.at < len(w.reply)
}

// compareLogits runs more jobs than fit at once, shaped like a step: tips, problems of ragged lengths, and samples
// that part late. One outlasts the rest, for the kernels of a single row. The reference follows a few.
func compareLogits(ctx context.Context, tested, reference adapted) ([]Check, error) {
	const followed, top = 24, 20
	tokens, n := tested.model.randomTokens, tested.model.key.placement.limits.Jobs*5/4
	if tested.model.device.GPU {
		n *= 2 // lanes
	}
	var all, few []scheduler.Job
	var sum, count, largest, draws float64
	differ := func(got, want float32) {
		d := math.Abs(float64(got - want))
		sum, count, largest = sum+d, count+1, max(largest, d)
	}
	for i := range n {
		tip, problem := 2*i/n, i/4
		prompt := slices.Concat(tokens(0, 9), tokens(1+tip, 236-230*tip), tokens(3+problem, 1+problem*7%23))
		reply := slices.Concat(tokens(n+problem, i%3), tokens(2*n+i, 1+i*5%9))
		if i == 0 {
			reply = tokens(2*n, 32)
		}
		lot := sampler.Lot{Temperature: 0.6, Quantile: (float64(i*7%followed) + 0.5) / followed}
		want := sampler.Want{Top: top, LogTotal: true, Tokens: reply[:1], Lots: []sampler.Lot{lot}}
		job := scheduler.Job{Prompt: prompt, MaxTokens: len(reply), Chooser: &witness{reply: reply, want: want, see: func(int, sampler.Logits) {}}}
		if all = append(all, job); i%(n/followed|1) != 0 {
			continue
		}
		var seen []sampler.Logits
		job.Chooser.(*witness).see = func(_ int, l sampler.Logits) { l.All = nil; seen = append(seen, l) }
		job.Chooser = &witness{reply: reply, want: sampler.Want{Top: top, LogTotal: true, All: true}, see: func(at int, exact sampler.Logits) {
			got := seen[at]
			differ(got.LogTotal, exact.LogTotal)
			for rank, c := range got.Top[:top] {
				differ(c.Logit, exact.Top[rank].Logit)
			}
			for _, c := range slices.Concat(got.Top, got.Named) {
				differ(c.Logit, exact.All[min(int(uint32(c.Token)), len(exact.All)-1)]) // a faulty device may name any token
			}
			for _, b := range got.Blocks {
				for j, logit := range b.Logits {
					differ(logit, exact.All[int(b.First)+j])
				}
				draws = max(draws, missedShare(exact, b))
			}
		}}
		few = append(few, job)
	}
	if err := tested.model.run(ctx, all, graphRunner{adapter: tested.layers}); err != nil {
		return nil, err
	}
	if err := reference.model.run(ctx, few, graphRunner{adapter: reference.layers}); err != nil {
		return nil, err
	}
	return []Check{
		{"logits (mean difference)", sum / count, 0.1},
		{"logits (largest difference)", largest, 0.6},
		{"draws (share of the mass missed)", draws, 0.1},
	}, nil
}

// missedShare is how far a lot's quantile lies outside the block that was drawn for it.
func missedShare(exact sampler.Logits, b sampler.Block) float64 {
	mass := func(logits []float32) (sum float64) {
		for _, logit := range logits {
			sum += math.Exp(float64(logit-exact.Top[0].Logit) / b.Temperature)
		}
		return sum
	}
	total, before := mass(exact.All), mass(exact.All[:b.First])
	return max(0, before/total-b.Quantile, b.Quantile-(before+mass(exact.All[b.First:][:len(b.Logits)]))/total)
}

// compareTraining has, on a GPU, more rows than a band of attention or a chunk of logits.
func compareTraining(ctx context.Context, tested, reference *learner) ([]Check, error) {
	tokens, rows := tested.model.randomTokens, tested.model.key.placement.limits.Rows
	var sequences []lm.Sequence
	for i, n := range []int{rows / 10, rows / 20, 9, 1} {
		weights := slices.Repeat([]lm.Terms{{Logprob: -1, Entropy: -0.5, KL: 0.5}}, n)
		sequences = append(sequences, lm.Sequence{Prompt: slices.Concat(tokens(0, 21), tokens(1+i, i)), Reply: tokens(9+i, n), Weights: weights})
	}
	got, err := tested.Accumulate(ctx, sequences, 0.9)
	if err != nil {
		return nil, err
	}
	want, err := reference.Accumulate(ctx, sequences, 0.9)
	if err != nil {
		return nil, err
	}
	terms, exact := 0.0, slices.Concat(want...)
	for i, t := range slices.Concat(got...) {
		terms += max(math.Abs(t.Logprob-exact[i].Logprob), math.Abs(t.Entropy-exact[i].Entropy), math.Abs(t.KL-exact[i].KL)) / float64(len(exact))
	}

	// AdamW's first step is all but the gradient's sign, so it is compared with the device's own gradient.
	const rate = 0.01
	gradient, before := tested.trainer.Gradient(), tested.trainer.Weights()
	norm, err := tested.Step(ctx, lm.AdamW{LearningRate: rate})
	if err != nil {
		return nil, err
	}
	moves, due, squares := tested.trainer.Weights(), make([]float32, len(gradient)), 0.0
	for i, g := range gradient {
		moves[i], due[i], squares = moves[i]-before[i], -rate*g/(max(g, -g)+1e-8), squares+float64(g)*float64(g)
	}
	return []Check{
		{"training's terms (mean difference)", terms, 0.1},
		{"LoRA gradients (relative difference)", relativeDistance(gradient, reference.trainer.Gradient()), 0.1},
		{"AdamW (relative difference)", max(relativeDistance(moves, due), math.Abs(norm/math.Sqrt(squares)-1)), 0.01},
	}, nil
}

func relativeDistance(got, want []float32) float64 {
	var wrong, whole float64
	for i := range want {
		wrong, whole = math.Hypot(wrong, float64(got[i]-want[i])), math.Hypot(whole, float64(want[i]))
	}
	return wrong / whole
}
