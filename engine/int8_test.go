package engine

import (
	"testing"

	"tipster/internal/testmodel"
	"tipster/llama/ggml"
)

func TestInt8IsUsedOnlyWhereItIsFaithful(t *testing.T) {
	if !ggml.FormatInt8.Supported() {
		t.Skip("this CPU has no int8 products")
	}
	// Random weights have none of a trained model's tolerance for noise.
	for name, faithful := range map[string]bool{testmodel.Small: true, testmodel.Medium: true, tinyModels[0]: false} {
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
