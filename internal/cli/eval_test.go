package cli

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"tipster/teach"
)

func evalJSON(t *testing.T, flags ...string) (comparison, string) {
	t.Helper()
	done := tipster(t, append([]string{"eval", "--json"}, flags...)...).succeeds()
	return decode[comparison](t, done.stdout), done.stderr
}

// anyText gives a random model's replies varied scores: whether their length is even.
func anyText(t *testing.T) string {
	t.Helper()
	return "exec:sh " + writeFile(t, "even.sh", `while read -r line; do echo "{\"score\": $((${#line} % 2))}"; done`)
}

func TestEvalKeepsThePromptsInOrderAndScoreReadsThemBack(t *testing.T) {
	outputs, judge := filepath.Join(t.TempDir(), "outputs.jsonl"), anyText(t)
	got, _ := evalJSON(t, "--data", writeFile(t, "reviews.csv", reviews()), "--student", tiny, "--verifier", judge,
		"--prompt", "One, two.", "--prompt-file", writeFile(t, "mine.txt", "Mine.\n"), "--prompt", "", "--prompt=One, two.",
		"--samples", "3", "--limit", "7", "--set", "temperature=1", "--set", "max_tokens=6", "--outputs", outputs)
	var prompts []string
	for _, r := range got.Results {
		if prompts = append(prompts, r.Prompt); r.N != 7 || len(r.PassAt) != 3 || math.Abs(r.Gain-(r.Score-got.Results[0].Score)) > 1e-12 {
			t.Errorf("result %+v", r)
		}
	}
	if !reflect.DeepEqual(prompts, []string{"One, two.", "Mine.", "", "One, two."}) || got.Results[3].GainCI[1] != 0 || got.Results[1].GainCI[1] == 0 {
		t.Fatalf("got %+v", got.Results)
	}
	again := decode[scoreResult](t, tipster(t, "score", outputs, "--verifier", judge, "--json").succeeds().stdout)
	if len(again.Scores) != 4*7*3 || len(again.Details.Prompts) != 4 {
		t.Fatalf("score gave %+v", again)
	}
	for i, r := range again.Details.Prompts {
		if !reflect.DeepEqual(r.Summary, got.Results[i].Summary) {
			t.Errorf("prompt %d: score gave %+v, and eval %+v", i, r.Summary, got.Results[i].Summary)
		}
	}
}

func TestEvalSaysWhatItScored(t *testing.T) {
	command := []string{"eval", "--data", writeFile(t, "reviews.csv", reviews()), "--student", tiny}
	tipster(t, command...).succeeds("Classify the text", "On 18 test examples", "leaves out 42 rows of 60", "--split all", "macro-f1", "majority")
	tipster(t, append(command, "--split", "all", "--prompt", "A", "--prompt", "B", "--metric", "macro-f1")...).succeeds("On 60 examples", "gain, paired", "do not show a difference")
	if done := tipster(t, append(command, "--samples", "4")...).succeeds("greedily", "--set temperature"); strings.Contains(done.stdout, "pass@2") {
		t.Errorf("a greedy task has no pass@2:\n%s", done.stdout)
	}
	small := writeFile(t, "small.csv", "text,label\nfine,good\nawful,bad\n"+strings.Repeat("so very long ", 3000)+",good\n")
	tipster(t, "eval", "--data", small, "--student", tiny).succeeds("On 3 test examples", "1 row did not fit", "small.csv, line 4")
	tipster(t, append(command, "--prompt", strings.Repeat("so very long ", 3000))...).fails("every row", "context")
}

func TestEvalChecksWhatIsCheapBeforeTheModel(t *testing.T) {
	data, good := writeFile(t, "reviews.csv", reviews()), writeFile(t, "good.jsonl", "kept")
	link := filepath.Join(t.TempDir(), "link.csv")
	if err := os.Symlink(data, link); err != nil {
		t.Fatal(err)
	}
	for want, flags := range map[string][]string{
		"would overwrite an input": {"--outputs", link},
		"cannot be written":        {"--outputs", filepath.Join(t.TempDir(), "missing", "o.jsonl")},
		"not a plain file":         {"--outputs", t.TempDir()},
		"unknown --split":          {"--split", "dev"},
		"--samples is 0":           {"--samples", "0"},
		"--limit is -1":            {"--limit", "-1"},
		"--prompt needs a value":   {"--prompt"},
		"--run needs a value":      {"--run", ""},
		"not a run's folder":       {"--run", t.TempDir()},
		"student.gguf":             {"--outputs", good},
	} {
		tipster(t, append([]string{"eval", "--data", data, "--student", writeFile(t, "student.gguf", "no")}, flags...)...).fails(want)
	}
	if left, _ := os.ReadDir(filepath.Dir(good)); len(left) != 1 || readFile(t, good) != "kept" || readFile(t, data) != reviews() {
		t.Errorf("a failed command changed files: %v", left)
	}
}

func TestEvalRepeatsARunsTest(t *testing.T) {
	data, out, judge := writeFile(t, "reviews.csv", reviews()), filepath.Join(t.TempDir(), "run"), anyText(t)
	request := writeFile(t, "shots.json", `{"messages":[{"role":"user","content":"a"},{"role":"assistant","content":"good"},{"role":"user","content":"b"},{"role":"assistant","content":"bad"},{"role":"user","content":"{input}"}]}`)
	taught := decode[teach.Result](t, tipster(t, "teach", "--data", data, "--student", tiny, "--verifier", judge, "--method", "fixed", "--prompt-file", request,
		"--seed", "5", "--set", "select=false", "--set", "temperature=1", "--set", "max_tokens=6", "--set", "test_rows=11", "--set", "test_samples=4", "--out", out, "--json").succeeds().stdout)

	tipster(t, "eval", "--run", out).fails("no command is taken", "--verifier")
	got, _ := evalJSON(t, "--run", out, "--verifier", judge)
	if r := got.Results[0]; r.N != taught.N || !reflect.DeepEqual(r.Summary, taught.Learned) || r.Shots != 2 {
		t.Errorf("eval gave %+v, and the run %+v on %d rows", r, taught.Learned, taught.N)
	}
	if got, _ := evalJSON(t, "--run", out, "--verifier", judge, "--shots", "1", "--limit", "2", "--student", "random:tiny-qwen2"); got.Results[0].Shots != 1 {
		t.Errorf("--shots 1 gave %+v", got.Results[0])
	}
	tipster(t, "eval", "--run", out, "--verifier", judge, "--split", "train", "--limit", "2").succeeds("NOT HELD OUT")
	tipster(t, "eval", "--run", out, "--verifier", judge, "--outputs", filepath.Join(out, "splits", "test.jsonl")).fails("overwrite")

	for _, prompt := range [][]string{{"--run", out}, {"--prompt-file", filepath.Join(out, "request.json")}} {
		got, said := evalJSON(t, append(prompt, "--prompt", "Other.", "--test", data, "--student", tiny)...)
		if wantPhrases(t, said, "42 of 60 rows are left out"); got.Results[0].N != 18 || got.Results[1].N != 18 {
			t.Errorf("%v gave %+v", prompt, got.Results)
		}
	}
	tipster(t, "eval", "--run", out, "--verifier", judge, "--test", filepath.Join(out, "splits", "train.jsonl")).fails("none of the 30 test rows is new")
}

func TestEvalWritesWholeRepliesAndCountdownsNumbers(t *testing.T) {
	outputs := filepath.Join(t.TempDir(), "outputs.jsonl")
	evalJSON(t, "--data", writeFile(t, "reviews.csv", reviews()), "--student", tiny, "--outputs", outputs)
	if text := readFile(t, outputs); strings.Contains(text, `"settled"`) || strings.Count(text, "\n") != 18 {
		t.Errorf("outputs:\n%s", text)
	}
	got, _ := evalJSON(t, "--task", "countdown", "--set", "problems=20", "--set", "max_tokens=4", "--student", tiny, "--samples", "2", "--outputs", outputs)
	tipster(t, "score", outputs, "--verifier", "countdown").succeeds(fmt.Sprintf("On %d examples x 2 samples", got.Results[0].N), "pass@2")
}

func TestEvalScoresFreshProblemsByKind(t *testing.T) {
	countdown := []string{"--task", "countdown", "--set", "problems=20", "--set", "max_tokens=2", "--student", tiny}
	tipster(t, append([]string{"eval", "--split", "fresh"}, countdown...)...).fails("fresh_problems=500")
	countdown = append(countdown, "--set", "fresh_problems=40")
	tipster(t, append([]string{"eval", "--split", "fresh"}, countdown...)...).succeeds("On 40 fresh examples", "by operand count", "4 numbers, target over 50")
	out := filepath.Join(t.TempDir(), "run")
	tipster(t, append([]string{"teach", "--method", "fixed", "--prompt", "Add.", "--out", out}, countdown...)...).succeeds()
	got, _ := evalJSON(t, "--run", out, "--split", "fresh")
	rows := map[string]int{}
	for _, g := range got.Results[0].Groups {
		rows[g.By] += g.N
	}
	if want := map[string]int{"operand count": 40, "cluster": 40}; !reflect.DeepEqual(rows, want) || len(got.Results[0].Groups) != 7 {
		t.Errorf("got %+v", got.Results[0].Groups)
	}
}
