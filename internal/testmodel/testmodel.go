// Package testmodel finds the models that tests run on.
package testmodel

import (
	"os"
	"strings"
	"testing"

	"tipster/engine/store"
)

// The real models. Tests use Small unless they measure something.
const (
	Small  = "HuggingFaceTB/SmolLM2-135M-Instruct"
	Medium = "HuggingFaceTB/SmolLM2-360M-Instruct"
)

// Path returns the GGUF file of a hub model or of random:SHAPE. If a hub model cannot be had the
// test is skipped, unless CI is set: there it fails.
func Path(t testing.TB, name string) string {
	t.Helper()
	model, err := store.Resolve(t.Context(), name, store.Options{})
	if err == nil {
		return model.Path
	}
	if os.Getenv("CI") == "" && !strings.HasPrefix(name, "random:") {
		t.Skipf("this test needs %s: %v", name, err)
	}
	t.Fatalf("cannot get %s: %v", name, err)
	return ""
}
