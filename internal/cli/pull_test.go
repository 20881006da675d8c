package cli

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"tipster/engine/merge"
	"tipster/engine/merge/mergetest"
)

func TestPullMergesATuneRun(t *testing.T) {
	t.Setenv("TIPSTER_CACHE", t.TempDir())
	base := decode[pulled](t, tipster(t, "pull", tiny, "--json").succeeds().stdout)
	run, out := filepath.Dir(writeFile(t, "run.toml", `method = "sft"`)), filepath.Join(t.TempDir(), "tuned.gguf")
	tipster(t, "pull", run).fails(run, "no checkpoint yet")
	adapter := filepath.Join(run, "student-adapter.gguf")
	if err := merge.Stack(adapter, merge.Base{Name: tiny, SHA256: base.SHA256}, nil, mergetest.LoRA(t, base.Path, 4, 0.1, 1)); err != nil {
		t.Fatal(err)
	}

	got := decode[pulled](t, tipster(t, "pull", run, "--out", out, "--json", "--offline", "--threads", "1").succeeds().stdout)
	if sum := fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(t, out)))); got != (pulled{out, sum}) {
		t.Errorf("got %v, want %s with SHA-256 %s", got, out, sum)
	}
	if cached := strings.TrimSpace(tipster(t, "pull", run).succeeds().stdout); readFile(t, cached) != readFile(t, out) {
		t.Errorf("%s is not the model that was written", cached)
	}
	tipster(t, "pull", run, "--out", adapter).fails("the run's adapter")

	answers := func(args ...string) string {
		return generate(t, threeForms, append(args, "--token-ids", "--set", "precision=f32", "--threads", "1")...).succeeds().stdout
	}
	want := answers("--adapter", adapter)
	if answers() == want {
		t.Error("the adapter changes no answer")
	}
	for _, model := range []string{run, adapter, out} {
		if got := answers("--model", model); got != want {
			t.Errorf("%s answers %s, and its base with the adapter %s", model, got, want)
		}
	}
}
