package engine

import (
	"reflect"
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

func TestAPromptOfOneTokenIsNotSpoiltByInt8(t *testing.T) {
	requests := []lm.Request{sampled([]int32{1}, 1, 0), sampled([]int32{504}, 1, 0)}
	m := open(t, testmodel.Medium, Options{Device: "cpu", Precision: "int8"})
	want := must(open(t, testmodel.Medium, Options{Device: "cpu", Precision: "bf16"}).Generate(t.Context(), requests))(t)
	if got := must(m.Generate(t.Context(), requests))(t); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want bf16's %+v", got, want)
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
