package cli

import "testing"

func TestBench(t *testing.T) {
	tipster(t, "bench", "update", "--model", tiny).succeeds("tokens/s", "update", "2048", "kernels: ")

	got := tipster(t, "bench", "labels", "--model", tiny, "--json", "--repeats", "2").succeeds(`"results":[{"workload":"labels","seconds":`)
	report := decode[timings](t, got.stdout)
	if len(report.Results) != 1 || report.Kernels == "" {
		t.Fatalf("got %+v", report)
	}
	r := report.Results[0]
	if r.Requests != 512 || r.GeneratedTokens != 1024 || len(r.AllSeconds) != 2 || r.TokensPerSecond <= 0 || r.PeakMemory < 1e6 {
		t.Errorf("got %+v", r)
	}
	if r.ComputedTokens == 0 || r.ComputedTokens > r.PromptTokens/3 {
		t.Errorf("computed %d of %d prompt tokens, though four in five are shared", r.ComputedTokens, r.PromptTokens)
	}
}
