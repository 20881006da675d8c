package cli

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"tipster/engine/endpoint/endpointtest"
)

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
	if r.DeliveredTokens != r.PromptTokens+1024 || r.MinSeconds != min(r.AllSeconds[0], r.AllSeconds[1]) || r.MaxSeconds < r.Seconds || r.Setup != report.Setup {
		t.Errorf("got %+v", r)
	}
}

func TestBenchKeepsItsResultsWhateverElseFails(t *testing.T) {
	brief := endpointtest.Serve(t, func(w http.ResponseWriter, _ endpointtest.Call) {
		fmt.Fprint(w, `{"choices":[{"finish_reason":"stop","message":{"content":"a"}}],"usage":{"prompt_tokens":9,"completion_tokens":1}}`)
	})
	broken := endpointtest.Serve(t, func(w http.ResponseWriter, _ endpointtest.Call) { endpointtest.Refuse(w, 500, "out of memory") })
	empty := endpointtest.Serve(t, nil)
	empty.List("")
	t.Setenv("TIPSTER_API_KEYS", brief.URL+"=sk-0123456789")
	got := tipster(t, "bench", "long-prompts", "labels", "first-token", "--model", tiny, "--set", "concurrency=16",
		"--peer", "brief="+brief.Name, "--peer", "broken="+broken.Name, "--peer", "the-longest-name-allowed="+empty.Name)
	if got.status != Failed {
		t.Errorf("status %d, want 1", got.status)
	}
	wantPhrases(t, got.stderr, "workload long-prompts: ", "broken failed on labels", "out of memory", "lists no models")
	wantPhrases(t, strings.Join(strings.Fields(got.stdout), " "), " 512 ", "broken failed - -", "brief - - -", "allowed failed",
		"No ratio for brief on labels: it generated 512 tokens, not 1024", `brief serves "m", 16 requests at a time`)
	for line := range strings.Lines(got.stdout) {
		if len(line) > 110 || strings.HasSuffix(line, "x\n") {
			t.Errorf("this line is too wide, or has a ratio: %s", line)
		}
	}
	if brief.Calls()[0].Header.Get("Authorization") != "Bearer sk-0123456789" || broken.Calls()[0].Header.Get("Authorization") != "" {
		t.Error("the key did not go to its own server alone")
	}
	if strings.Contains(got.stdout, "seed: 0\n") {
		t.Error("a peer got the text that every command has")
	}
}

func TestBenchPrintsRequests(t *testing.T) {
	lines := tipster(t, "bench", "rollouts", "--requests").succeeds().stdout
	var first requestLine
	if err := first.parse([]byte(gjson.Get(lines, "..0").Raw)); err != nil || len(first.input.Messages) != 2 || strings.Count(lines, "\n") != 128 {
		t.Errorf("got %+v, %v in %d lines", first, err, strings.Count(lines, "\n"))
	}
}

func TestBenchRefusals(t *testing.T) {
	for args, want := range map[string]string{
		"--requests":                    "one workload",
		"update --requests":             "one workload",
		"--peer http://127.0.0.1/v1":    "NAME=URL",
		"--peer a=localhost":            "--peer a: an endpoint is written as",
		"--peer a=http://u:p@127.0.0.1": "cannot hold a user",
		"--peer a=http://127.0.0.1 --peer a=http://127.0.0.1": "two peers are called a",
		"single --offline": "SmolLM2-1.7B",
	} {
		tipster(t, strings.Fields("bench "+args)...).fails(want)
	}
}
