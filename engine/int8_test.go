package engine

import (
	"math"
	"slices"
	"testing"

	"tipster/internal/testmodel"
	"tipster/llama/ggml"
	"tipster/lm"
)

func TestInt8IsUsedOnlyWhereItIsFaithful(t *testing.T) {
	if !ggml.FormatInt8.Supported() {
		t.Skip("this CPU has no int8 products")
	}
	for name, faithful := range map[string]bool{testmodel.Small: true, tinyModels[0]: false} {
		t.Run(name, func(t *testing.T) {
			path := testmodel.Path(t, name)
			t.Setenv("TIPSTER_CACHE", t.TempDir())
			for _, load := range []string{"first", "remembered"} {
				m := must(Open(t.Context(), path, Options{Device: "cpu"}))(t)
				if precision := m.Info().Precision; (precision == "int8") != faithful {
					c := must(m.calibrated(t.Context(), m.weights.Config))(t)
					t.Errorf("%s load: precision %s, with KL %v and greedy drift %v", load, precision, c.KL, c.Greedy)
				}
				m.Close()
			}
		})
	}
}

func TestFirstTokensAreNotSpoiltByInt8(t *testing.T) {
	var requests []lm.Request
	for token := range int32(firstsAtOnce + 2) {
		requests = append(requests, lm.Request{Input: lm.Input{Tokens: []int32{1 + 9*token}}, Sampling: lm.Sampling{MaxTokens: 1}, Logprobs: true})
	}
	got := must(open(t, testmodel.Small, Options{Device: "cpu", Precision: "int8"}).Generate(t.Context(), requests))(t)
	for i, want := range must(open(t, testmodel.Small, Options{Device: "cpu", Precision: "f32"}).Generate(t.Context(), requests))(t) {
		if got[i].IDs[0] != want.IDs[0] || math.Abs(float64(got[i].Logprobs[0]-want.Logprobs[0])) > 0.05 {
			t.Errorf("got %+v, want F32's %+v", got[i], want)
		}
	}
}

func TestGradientsStayCloseToF32OnARealModel(t *testing.T) {
	exact := open(t, testmodel.Medium, Options{Device: "cpu", Precision: "f32"})
	prompt := must(exact.tokenizer.Encode(lm.Input{Messages: probeChat[2:3]}))(t)
	sequences := []lm.Sequence{weighted(prompt, must(exact.tokenizer.EncodeText(probeChat[3].Content))(t))}
	gradient := func(m *Model) []float32 {
		defer m.Close()
		l := must(m.newLearner(lm.LoRA{Rank: 8, Alpha: 16, Targets: allTargets}))(t)
		defer l.Close()
		must(l.Accumulate(t.Context(), sequences, 1))(t)
		return l.trainer.Gradient()
	}
	want := gradient(exact)
	for precision, limit := range map[string]float64{"bf16": 0.04, "int8": 0.08} {
		t.Run(precision, func(t *testing.T) {
			distance := relativeDistance(gradient(open(t, testmodel.Medium, Options{Device: "cpu", Precision: precision})), want)
			t.Log(distance)
			atMost(t, "the gradient's relative distance", distance, limit)
		})
	}
}

func TestAWrittenReplyTrainsInInt8MuchAsInF32(t *testing.T) {
	gradient := func(precision string) []float32 {
		m := open(t, testmodel.Small, Options{Device: "cpu", Precision: precision})
		l := must(m.newLearner(lm.LoRA{Rank: 8, Alpha: 16, Targets: allTargets, NoReference: true}))(t)
		defer l.Close()
		var sequences []lm.Sequence
		for _, reply := range []string{probeChat[3].Content, "I would rather not say."} {
			s := must(m.Encode(lm.Input{Messages: probeChat[2:3]}, reply))(t)
			if got := m.tokenizer.Decode(s.Reply); got != reply+"<|im_end|>" {
				t.Errorf("the reply is encoded as %q", got)
			}
			s.Weights = slices.Repeat([]lm.Terms{{Logprob: -1}}, len(s.Reply))
			sequences = append(sequences, s)
		}
		must(l.Accumulate(t.Context(), sequences, 1))(t)
		return l.trainer.Gradient()
	}
	distance := relativeDistance(gradient("int8"), gradient("f32"))
	t.Log(distance)
	atMost(t, "the gradient's relative distance", distance, 0.15)
}
