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
	for name, faithful := range map[string]bool{testmodel.Medium: true, testmodel.Small: false, tinyModels[0]: false} {
		t.Run(name, func(t *testing.T) {
			path := testmodel.Path(t, name)
			t.Setenv("TIPSTER_CACHE", t.TempDir())
			for _, load := range []string{"first", "remembered"} {
				m := must(Open(t.Context(), path, Options{Device: "cpu"}))(t)
				if precision := m.Info().Precision; (precision == "int8") != faithful {
					kl, greedy, err := m.int8Drift(t.Context(), m.weights.Config)
					t.Errorf("%s load: precision %s, with KL %v, greedy drift %v, error %v", load, precision, kl, greedy, err)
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
