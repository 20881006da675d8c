package engine

import (
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"tipster/engine/transformer"
	"tipster/internal/testmodel"
	"tipster/lm"
)

// weighted gives each token's three terms a different weight.
func weighted(prompt, reply []int32) lm.Sequence {
	s, random := lm.Sequence{Prompt: prompt, Reply: reply}, rand.New(rand.NewPCG(uint64(len(reply)), 3))
	for range reply {
		s.Weights = append(s.Weights, lm.Terms{Logprob: random.NormFloat64(), Entropy: random.NormFloat64(), KL: random.NormFloat64()})
	}
	return s
}

// ragged has a shared prefix, a prompt that goes on past it, and replies of 1 and 9 tokens.
func ragged() []lm.Sequence {
	prompt := randomTokens(4, 9)
	return []lm.Sequence{weighted(prompt, randomTokens(5, 1)), weighted(prompt, randomTokens(6, 9)), weighted(slices.Concat(prompt, []int32{1, 2}), randomTokens(7, 4))}
}

func TestEveryGradientMatchesFiniteDifferences(t *testing.T) {
	const temperature, step = 0.9, 0.02
	eachExact(t, func(t *testing.T, m *Model) {
		l, sequences := movedLearner(t, m, lm.LoRA{Rank: 4, Alpha: 8, Targets: allTargets}), ragged()
		must(l.Accumulate(t.Context(), sequences, temperature))(t)
		weights, gradient := l.trainer.Weights(), l.trainer.Gradient()
		lossAt := func(offset int, direction []float64, distance float64) (loss float64) {
			moved := slices.Clone(weights)
			for i, d := range direction {
				moved[offset+i] += float32(d * distance)
			}
			l.trainer.SetWeights(moved)
			for i, terms := range must(l.Measure(t.Context(), sequences, temperature))(t) {
				for j, term := range terms {
					w := sequences[i].Weights[j]
					loss += w.Logprob*term.Logprob + w.Entropy*term.Entropy + w.KL*term.KL
				}
			}
			return loss
		}

		random := rand.New(rand.NewPCG(8, 0))
		for layer, loras := range l.trainer.Layers {
			for p, lora := range loras {
				for half, span := range [][2]int{{lora.Offset, lora.Ins * lora.Rank}, {lora.Offset + lora.Ins*lora.Rank, lora.Rank * lora.Outs}} {
					// Along the gradient a wrong scale shows; along a random direction, a missing part.
					part, along, across, norm := gradient[span[0]:][:span[1]], make([]float64, span[1]), make([]float64, span[1]), 0.0
					for _, g := range part {
						norm = math.Hypot(norm, float64(g))
					}
					for i, g := range part {
						along[i], across[i] = float64(g)/norm/10, random.NormFloat64()/math.Sqrt(float64(len(part)))
					}
					for _, direction := range [][]float64{along, across} {
						slope := 0.0
						for i, g := range part {
							slope += float64(g) * direction[i]
						}
						measured := (lossAt(span[0], direction, step) - lossAt(span[0], direction, -step)) / (2 * step)
						if !(math.Abs(measured-slope) <= 0.01*math.Abs(slope)+2e-3) {
							t.Errorf("layer %d %v %c: slope %.5f, finite differences %.5f", layer, transformer.Projection(p), "AB"[half], slope, measured)
						}
					}
				}
			}
		}
	})
}

func TestTrainerTermsMatchLibllama(t *testing.T) {
	const temperature = 0.6
	eachExact(t, func(t *testing.T, m *Model) {
		l, path := movedLearner(t, m, lm.LoRA{Rank: 8, Alpha: 16, Targets: allTargets}), filepath.Join(t.TempDir(), "adapter.gguf")
		if err := l.Save(path); err != nil {
			t.Fatal(err)
		}
		policy, reference, sequences := openOracle(t, m, path), openOracle(t, m, ""), ragged()
		for i, terms := range must(l.Measure(t.Context(), sequences, temperature))(t) {
			s := sequences[i]
			logp, logq := policy(s.Prompt, s.Reply, temperature), reference(s.Prompt, s.Reply, temperature)
			for j, token := range s.Reply {
				want := lm.Terms{Logprob: logp[j][token]}
				for v, lp := range logp[j] {
					want.Entropy -= math.Exp(lp) * lp
					want.KL += math.Exp(lp) * (lp - logq[j][v])
				}
				got := terms[j]
				if !(max(math.Abs(got.Logprob-want.Logprob), math.Abs(got.Entropy-want.Entropy), math.Abs(got.KL-want.KL)) < 5e-4) {
					t.Errorf("sequence %d token %d: %+v, want %+v", i, j, got, want)
				}
			}
		}
	})
}

func TestGradientDoesNotDependOnMicroBatches(t *testing.T) {
	prompt := randomTokens(9, 140)
	long := []lm.Sequence{weighted(prompt, randomTokens(10, 200)), weighted(prompt, randomTokens(11, 129)), weighted(prompt, randomTokens(12, 30))}
	unrelated := []lm.Sequence{weighted([]int32{1}, randomTokens(13, 1)), weighted([]int32{2, 3}, randomTokens(14, 9))}
	eachExact(t, func(t *testing.T, m *Model) {
		for _, sequences := range [][]lm.Sequence{ragged(), long, unrelated} {
			spec := lm.LoRA{Rank: 4, Alpha: 8, Targets: allTargets}
			together, apart := movedLearner(t, m, spec), movedLearner(t, m, spec)
			must(together.Accumulate(t.Context(), sequences, 1))(t)
			for _, s := range sequences {
				must(apart.Accumulate(t.Context(), []lm.Sequence{s}, 1))(t)
			}
			atMost(t, "the gradients' distance", relativeDistance(together.trainer.Gradient(), apart.trainer.Gradient()), 1e-4)
		}
	})
}

func TestWithNoReferenceOnlyTheKLIsLost(t *testing.T) {
	eachExact(t, func(t *testing.T, m *Model) {
		spec, sequences := lm.LoRA{Rank: 4, Alpha: 8, Targets: allTargets}, ragged()
		anchored := movedLearner(t, m, spec)
		spec.NoReference = true
		free := movedLearner(t, m, spec)
		got := slices.Concat(must(free.Accumulate(t.Context(), sequences, 1))(t)...)
		for _, s := range sequences {
			for i := range s.Weights {
				s.Weights[i].KL = 0
			}
		}
		for i, want := range slices.Concat(must(anchored.Accumulate(t.Context(), sequences, 1))(t)...) {
			if want.KL = 0; got[i] != want {
				t.Errorf("token %d: %+v, want %+v", i, got[i], want)
			}
		}
		atMost(t, "the gradients' distance", relativeDistance(free.trainer.Gradient(), anchored.trainer.Gradient()), 1e-5)
	})
}

func TestHalvesSideBySideGiveTheSameGradient(t *testing.T) {
	prompt, spec := randomTokens(1, 3), lm.LoRA{Rank: 4, Alpha: 8, Targets: allTargets, NoReference: true}
	var sequences []lm.Sequence
	for i, length := range []int{200, 30, 150, 90, 12} {
		sequences = append(sequences, weighted(prompt, randomTokens(uint64(i), length)))
	}
	learners := map[int]*learner{}
	for _, threads := range []int{1, 2} {
		learners[threads] = movedLearner(t, open(t, tinyModels[0], Options{Device: "cpu", Precision: "f32", Threads: threads}), spec)
	}
	for range 2 { // the second half's gradient must not be added twice
		want, got := must(learners[1].Accumulate(t.Context(), sequences, 1))(t), must(learners[2].Accumulate(t.Context(), sequences, 1))(t)
		for i := range want {
			atMost(t, "a log-probability's distance", math.Abs(got[i][11].Logprob-want[i][11].Logprob), 1e-4)
		}
		atMost(t, "the gradients' distance", relativeDistance(learners[2].trainer.Gradient(), learners[1].trainer.Gradient()), 1e-4)
	}
}

func TestARememberedPrefixChangesNoBit(t *testing.T) {
	m := open(t, tinyModels[0], Options{Device: "cpu"})
	spec := lm.LoRA{Rank: 4, Alpha: 8, Targets: allTargets}
	used := movedLearner(t, m, spec)
	for i, seed := range []uint64{1, 1, 2, 1, 3, 2, 2} {
		prompt := randomTokens(seed, 40)
		sequences := []lm.Sequence{weighted(prompt, randomTokens(uint64(10+i), 5)), weighted(prompt, randomTokens(uint64(20+i), 7))}
		fresh := movedLearner(t, m, spec)
		got, want := must(used.Accumulate(t.Context(), sequences, 1))(t), must(fresh.Accumulate(t.Context(), sequences, 1))(t)
		if !reflect.DeepEqual(got, want) || !slices.Equal(used.trainer.Gradient(), fresh.trainer.Gradient()) {
			t.Errorf("call %d differs from a new learner's", i)
		}
		must(used.Step(t.Context(), lm.AdamW{}))(t)
	}
}

func TestTrainerAgreesWithSamplerBeforeAnyUpdate(t *testing.T) {
	eachExact(t, func(t *testing.T, m *Model) {
		l := must(m.NewLearner(lm.LoRA{Rank: 4, Alpha: 8, Targets: allTargets}))(t)
		defer l.Close()
		request := sampled(randomTokens(15, 12), 30, 0)
		request.TopK = 5
		reply := must(l.Generate(t.Context(), []lm.Request{request}))(t)[0]
		if again := must(m.tokenizer.EncodeText(reply.Text))(t); slices.Equal(again, reply.IDs) {
			t.Fatal("the reply should be one that re-encodes differently")
		}
		sequences := []lm.Sequence{weighted(reply.PromptIDs, reply.IDs)}
		old, fresh := must(l.Measure(t.Context(), sequences, 1))(t), must(l.Accumulate(t.Context(), sequences, 1))(t)
		if !reflect.DeepEqual(old, fresh) {
			t.Error("the ratio is not exactly 1 before any update")
		}
		for i, terms := range fresh[0] {
			atMost(t, "the distance from the sampler", math.Abs(terms.Logprob-float64(reply.Logprobs[i])), 1e-4)
			atMost(t, "a new adapter's KL", math.Abs(terms.KL), 1e-6)
		}
	})
}

func TestStepsFollowAdamW(t *testing.T) {
	l := movedLearner(t, open(t, tinyModels[0], exactOptions[0]), lm.LoRA{Rank: 2, Alpha: 4, Targets: []string{"q", "down"}})
	want := l.trainer.Weights()
	m, v := make([]float64, len(want)), make([]float64, len(want))
	for i, clip := range []float64{0.5, 0, 1e6} {
		must(l.Accumulate(t.Context(), ragged(), 1))(t)
		gradient, norm, step := l.trainer.Gradient(), 0.0, float64(i+1)
		for _, g := range gradient {
			norm = math.Hypot(norm, float64(g))
		}
		got := must(l.Step(t.Context(), lm.AdamW{LearningRate: 0.01, WeightDecay: 0.1, ClipNorm: clip}))(t)
		atMost(t, "the norm's error", math.Abs(got/norm-1), 1e-5)
		for j := range want {
			g := float64(gradient[j])
			if clip > 0 {
				g *= min(1, clip/norm)
			}
			m[j], v[j] = 0.9*m[j]+0.1*g, 0.999*v[j]+0.001*g*g
			want[j] = float32(float64(want[j])*(1-0.01*0.1) - 0.01*m[j]/(1-math.Pow(0.9, step))/(math.Sqrt(v[j]/(1-math.Pow(0.999, step)))+1e-8))
		}
		atMost(t, "the weights' distance", relativeDistance(l.trainer.Weights(), want), 1e-5)
	}
}

func TestNonFiniteStepIsRefused(t *testing.T) {
	for _, opts := range append([]Options{{Device: "cpu"}}, exactOptions...) {
		for _, bad := range []lm.Terms{{Logprob: math.NaN()}, {KL: math.Inf(1)}, {Entropy: 1e38}} {
			m, spec := open(t, tinyModels[0], opts), lm.LoRA{Rank: 2, Alpha: 4, Targets: allTargets}
			l, untouched, sequences := movedLearner(t, m, spec), movedLearner(t, m, spec), ragged()
			sequences[1].Weights[3] = bad
			must(l.Accumulate(t.Context(), sequences, 1))(t)
			if _, err := l.Step(t.Context(), lm.AdamW{LearningRate: 0.1, ClipNorm: 1}); !errors.Is(err, lm.ErrNotFinite) {
				t.Fatalf("%+v: error %v", bad, err)
			}
			for _, each := range []*learner{l, untouched} {
				must(each.Accumulate(t.Context(), ragged(), 1))(t)
				must(each.Step(t.Context(), lm.AdamW{LearningRate: 0.1}))(t)
			}
			if !slices.Equal(l.trainer.Weights(), untouched.trainer.Weights()) {
				t.Errorf("%+v: the refused step left a trace", bad)
			}
		}
	}
}

func TestGeneratingAfterAnUpdateEqualsAFreshLoad(t *testing.T) {
	m := open(t, tinyModels[1], Options{Device: "cpu"})
	l := must(m.NewLearner(lm.LoRA{Rank: 4, Alpha: 8, Targets: allTargets}))(t)
	before := must(l.Generate(t.Context(), branching()))(t)
	must(l.Accumulate(t.Context(), ragged(), 1))(t)
	must(l.Step(t.Context(), lm.AdamW{LearningRate: 0.01}))(t)
	after, path := must(l.Generate(t.Context(), branching()))(t), filepath.Join(t.TempDir(), "adapter.gguf")
	if err := l.Save(path); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(before, must(m.Generate(t.Context(), branching()))(t)) {
		t.Error("training changed the frozen model")
	}
	l.Close()
	m.Close()
	fresh := must(open(t, tinyModels[1], Options{Device: "cpu"}).WithAdapter(path))(t)
	if reflect.DeepEqual(before, after) || !reflect.DeepEqual(after, must(fresh.Generate(t.Context(), branching()))(t)) {
		t.Error("replies after an update should differ from those before, and equal a fresh load's")
	}
}

func TestLlamaCppAppliesAQueryKeyAdapterAsWeDo(t *testing.T) {
	m := open(t, tinyModels[0], exactOptions[0])
	l, path := movedLearner(t, m, lm.LoRA{Rank: 32, Alpha: 64, Targets: []string{"q", "k"}}), filepath.Join(t.TempDir(), "adapter.gguf")
	if err := l.Save(path); err != nil {
		t.Fatal(err)
	}
	replies := must(l.Generate(t.Context(), branching()[1:]))(t)
	atMost(t, "the distance from libllama with the adapter", openOracle(t, m, path).distance(replies), 1e-4)
	if distance := openOracle(t, m, "").distance(replies); distance < 0.05 {
		t.Errorf("the adapter moved log-probabilities by only %v", distance)
	}
}

func TestWrongAdaptersAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "adapter.gguf")
	if err := movedLearner(t, open(t, tinyModels[0], Options{}), lm.LoRA{Rank: 2, Alpha: 2, Targets: allTargets}).Save(path); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ model, adapter, want string }{
		{tinyModels[1], path, `for architecture "llama"`},
		{testmodel.Small, path, "has shape"},
		{tinyModels[0], testmodel.Path(t, tinyModels[0]), "not a LoRA adapter"},
	} {
		if _, err := open(t, c.model, Options{}).WithAdapter(c.adapter); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: error %v, want %q", c.model, err, c.want)
		}
	}
}

func TestBadSequencesAreRefused(t *testing.T) {
	l := movedLearner(t, open(t, tinyModels[0], Options{}), lm.LoRA{Rank: 2, Alpha: 2, Targets: allTargets})
	for name, s := range map[string]lm.Sequence{
		"no prompt":        weighted(nil, []int32{1}),
		"no reply":         weighted([]int32{1}, nil),
		"unknown token":    weighted([]int32{1}, []int32{1 << 20}),
		"past the context": weighted(randomTokens(1, 2048), []int32{1}),
		"no weights":       {Prompt: []int32{1}, Reply: []int32{2}},
	} {
		_, err := l.Accumulate(t.Context(), append(ragged(), s), 1)
		if fault, ok := errors.AsType[*lm.RequestError](err); !ok || fault.Index != 3 {
			t.Errorf("%s: error %v", name, err)
		}
	}
}
