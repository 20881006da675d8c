package cli

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"tipster/internal/testmodel"
	"tipster/run"
	"tipster/teach"
)

func tuning(method, student string, flags ...string) []string {
	quick := strings.Fields("--task demo --threads 1 --set test_rows=24 --set validation_rows=4 --set batch_size=4")
	return append(append([]string{"tune", method, "--student", student}, quick...), flags...)
}

func TestATuneRunIsAModelForEveryCommand(t *testing.T) {
	sft, taught := filepath.Join(t.TempDir(), "sft"), filepath.Join(t.TempDir(), "taught")
	command := tuning("sft", tiny, "--steps", "40", "--set", "learning_rate=0.003", "--out", sft)
	tipster(t, command...).succeeds("starting student", "tuned student", "a second", "validation loss")
	result := decode[teach.Result](t, tipster(t, append(command, "--json")...).succeeds().stdout)
	if result.Base.Score != 0 || result.Learned.Score < 0.4 || result.Training.TokensPerSecond <= 0 || !run.Has(sft, run.ReportFile) {
		t.Errorf("got %+v", result)
	}
	for _, flags := range [][]string{{"--run", sft}, {"--task", "demo", "--student", sft, "--limit", "24"}} {
		if got, _ := evalJSON(t, flags...); got.Results[0].Score != result.Learned.Score {
			t.Errorf("eval %v gives %v, and the run %v", flags, got.Results[0].Score, result.Learned.Score)
		}
	}
	tipster(t, "apply", sft, "--data", filepath.Join(sft, run.SplitFile("test"))).succeeds(`tive"}`)

	tipster(t, "teach", "--task", "demo", "--student", sft, "--method", "fixed", "--prompt", result.Prompt+" Now.", "--set", "select=false", "--set", "test_rows=8", "--out", taught).succeeds()
	for method, flags := range map[string][]string{"ipo": nil, "rloo": nil, "distill": {"--prompt-file", taught}} {
		command := tuning(method, sft, append(flags, "--steps", "2", "--out", filepath.Join(t.TempDir(), "run"), "--json")...)
		tipster(t, append(command, "--dry-run")...).succeeds(`"steps":2`)
		if next := decode[teach.Result](t, tipster(t, command...).succeeds().stdout); next.Base.Score != result.Learned.Score || next.Training.Tokens == 0 {
			t.Errorf("%s gave %+v", method, next)
		}
	}
}

func TestTuneSaysWhatItCannotDo(t *testing.T) {
	out := []string{"--out", filepath.Join(t.TempDir(), "run")}
	tipster(t, "tune", "--task", "demo").fails("needs a method", "distill, ipo, rloo, sft")
	tipster(t, tuning("freeform", tiny, out...)...).fails(`no way to tune named "freeform"`)
	tipster(t, "teach", "--task", "demo", "--method", "sft").fails("tipster tune sft")
	tipster(t, tuning("sft", testmodel.Other(t, "mamba"), out...)...).fails("cannot be tuned")

	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was called") }))
	defer server.Close()
	tipster(t, tuning("sft", server.URL+"/v1#model", out...)...).fails("cannot be an endpoint")
}
