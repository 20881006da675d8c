package bench

import (
	"runtime"
	"strings"
	"testing"

	"tipster/engine"
	"tipster/internal/testmodel"
)

func TestFirstTokenRefusesASharedModel(t *testing.T) {
	path, workload := testmodel.Path(t, "random:tiny-llama"), named(t, "first-token")
	r, err := workload.Run(t.Context(), path, engine.Options{}, 0, 2)
	if err != nil || r.GeneratedTokens != 1 || r.DeliveredTokens != r.PromptTokens+1 || len(r.AllSeconds) != 2 {
		t.Fatalf("got %+v, %v", r, err)
	}
	held, err := engine.Open(t.Context(), path, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	if _, err := workload.Run(t.Context(), path, engine.Options{}, 0, 2); err == nil || !strings.Contains(err.Error(), "in use elsewhere") {
		t.Errorf("with the model held open, the error is %v", err)
	}
}

func TestRepliesThatTheContextCutsAreAnError(t *testing.T) {
	endless := Workload{Name: "endless", work: grid{prompts: 1, inputs: 1, input: sentence, sampling: greedy(2048)}}
	_, err := endless.Run(t.Context(), testmodel.Path(t, "random:tiny-llama"), engine.Options{Threads: 1}, 0, 1)
	if err == nil || !strings.Contains(err.Error(), "of the 2048 reply tokens") {
		t.Errorf("the error is %v", err)
	}
}

func TestPeakMemoryForgetsEarlierWork(t *testing.T) {
	peak := watchMemory()
	runtime.KeepAlive(strings.Repeat("x", 100<<20))
	during, after := peak(), watchMemory()()
	if during.PeakScope != WorkloadScope {
		t.Skip("this system does not let the peak be reset")
	}
	if during.PeakMemory-after.PeakMemory < 80<<20 {
		t.Errorf("the peak was %+v with 100 MiB in use, and %+v afterwards", during, after)
	}
}
