package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tipster/policy"
	"tipster/task"
	"tipster/teach"
)

const threeInputs = "review\nfine\n\"=awful, <b>\"\nfine\n"

// taught gives the folder of a run whose training data is gone.
func taught(t *testing.T, flags ...string) string {
	t.Helper()
	out, data := filepath.Join(t.TempDir(), "run"), writeFile(t, "reviews.csv", reviews())
	tipster(t, quickLesson(data, append(flags, "--out", out, "--set", "select=false")...)...).succeeds()
	if err := os.Remove(data); err != nil {
		t.Fatal(err)
	}
	return out
}

func (o outcome) answers() (inputs, outputs []string) {
	o.t.Helper()
	for line := range strings.Lines(o.succeeds().stdout) {
		answer := decode[answerLine](o.t, line)
		inputs, outputs = append(inputs, answer.Input), append(outputs, answer.Output)
	}
	return inputs, outputs
}

func TestApplyAnswersWithEveryKindOfPolicy(t *testing.T) {
	data := writeFile(t, "new.csv", threeInputs)
	for _, flags := range [][]string{
		{"--method", "fixed", "--prompt", "Say it."},
		{"--method", "knn-shot"},
		{"--method", "random-shot", "--set", "redraw=true"},
		{"--method", "per-problem"},
	} {
		inputs, outputs := tipster(t, "apply", taught(t, flags...), "--data", data, "--set", "max_tokens=8").answers()
		if !slices.Equal(inputs, []string{"fine", "=awful, <b>", "fine"}) || outputs[0] != outputs[2] || outputs[0] == "" {
			t.Errorf("%v: %q gave %q", flags, inputs, outputs)
		}
	}
}

func TestApplyShowsAWholeWrongReplyToTheRunsRequest(t *testing.T) {
	folder := taught(t, "--method", "fixed", "--prompt", "Say it.", "--placement", "user", "--input", "Review: {review}", "--target", "mood")
	got := tipster(t, "apply", folder, "--data", writeFile(t, "new.csv", "id,review\n7,fine\n"))
	inputs, outputs := got.answers()
	wantPhrases(t, got.stderr, "cut off by max_tokens (128) or the context: 1 of 1", "not one of the labels: 1 of 1")

	direct := generate(t, `{"messages":[{"role":"user","content":"Say it.\n\nReview: fine"}]}`, "--max-tokens", "128").replies()[0]
	if inputs[0] != "Review: fine" || outputs[0] != direct.Output {
		t.Errorf("%q gave %q, want %q", inputs, outputs, direct.Output)
	}
}

func TestApplyGivesTheRepliesThatWereScored(t *testing.T) {
	folder := taught(t, "--method", "knn-shot", "--set", "rank_labels=true")
	split := filepath.Join(folder, "splits", "test.jsonl")
	got := tipster(t, "apply", folder, "--data", split)
	_, outputs := got.answers()
	right := 0.0
	for i, line := range slices.Collect(strings.Lines(readFile(t, split))) {
		if decode[struct{ Target string }](t, line).Target == outputs[i] {
			right++
		}
	}
	result := decode[teach.Result](t, readFile(t, filepath.Join(folder, "result.json")))
	if score := right / float64(len(outputs)); fmt.Sprintf("%.6f", score) != fmt.Sprintf("%.6f", result.Learned.Score) || strings.Contains(got.stderr, "not one of") {
		t.Errorf("the answers score %v and the run %v:\n%s", score, result.Learned.Score, got.stderr)
	}
}

func TestApplyKeepsTheOrderAndChecksEveryRowFirst(t *testing.T) {
	folder, rows := taught(t, "--method", "fixed", "--prompt", "Say it."), make([]string, inputsAtOnce+3)
	for i := range rows {
		rows[i] = fmt.Sprint("row ", i)
	}
	lines := strings.Join(rows, "\n") + "\n"
	if inputs, _ := tipster(t, "apply", folder, "--data", writeFile(t, "new.txt", lines), "--set", "max_tokens=1").answers(); !slices.Equal(inputs, rows) {
		t.Errorf("got %d inputs, or another order", len(inputs))
	}
	tooLong := writeFile(t, "long.txt", lines+strings.Repeat("so very long ", 3000))
	tipster(t, "apply", folder, "--data", tooLong).fails("long.txt", fmt.Sprint(len(rows)+1), "context")
	tipster(t, "apply", folder, "--data", tooLong, "--set", "steps=1").fails(`no setting "steps"`)
	tipster(t, "apply", folder, "--data", tooLong, "--set", "top_p=2").fails("top_p")
	tipster(t, "apply", folder).fails("--data")
	tipster(t, "apply", t.TempDir(), "--data", tooLong).fails("not a run's folder")
}

func TestApplyOpensARunOfTheLastRelease(t *testing.T) {
	const stored = "../../teach/testdata/format1"
	command := []string{"--data", writeFile(t, "new.csv", threeInputs), "--student", tiny, "--set", "max_tokens=4"}
	_, want := tipster(t, slices.Concat([]string{"apply", stored}, command)...).answers()
	tipster(t, "apply", stored, command[0], command[1]).fails("scripted", "gone", "--student")

	// The same run, had it been judged: neither the rubric nor the program is there.
	started := filepath.Join(t.TempDir(), "started")
	for _, verifier := range []string{"judge:gone.txt", "exec:touch " + started} {
		manifest := strings.Replace(readFile(t, stored+"/run.toml"), "'label'\nlabels = ['yes', 'no']", "'"+verifier+"'\nmetric = 'mean'", 1)
		folder := filepath.Dir(writeFile(t, "run.toml", manifest))
		if err := os.WriteFile(filepath.Join(folder, "request.json"), []byte(readFile(t, stored+"/request.json")), 0o600); err != nil {
			t.Fatal(err)
		}
		got := tipster(t, slices.Concat([]string{"apply", folder}, command)...)
		if _, outputs := got.answers(); len(want) != 3 || !slices.Equal(outputs, want) || strings.Contains(got.stderr, "labels") {
			t.Errorf("%s: got %q, want %q\n%s", verifier, outputs, want, got.stderr)
		}
	}
	if _, err := os.Stat(started); err == nil {
		t.Error("the verifier's program was started")
	}
}

func TestApplySaysThatTheStudentHasChangedOrGone(t *testing.T) {
	student := filepath.Join(t.TempDir(), "student.gguf")
	tipster(t, "pull", tiny, "--out", student).succeeds()
	command := []string{"apply", taught(t, "--method", "knn-shot", "--student", student), "--data", writeFile(t, "new.csv", threeInputs), "--set", "max_tokens=2"}
	tipster(t, command...).succeeds()
	tipster(t, "pull", "random:tiny-qwen2", "--out", student).succeeds()
	tipster(t, command...).fails(student, "has changed", "--student")
	tipster(t, append(command, "--student", student)...).succeeds()
	if err := os.Remove(student); err != nil {
		t.Fatal(err)
	}
	tipster(t, command...).fails(student, "gone", "--student")
}

func TestApplyRoutesByTheGroupColumn(t *testing.T) {
	folder := taught(t, "--method", "fixed", "--prompt", "Say it.")
	command := []string{"apply", folder, "--data", writeFile(t, "new.csv", "review,shop\nfine,north\nfine,south\n"), "--set", "max_tokens=6", "--input", "review"}
	_, unrouted := tipster(t, command...).answers()

	router := &policy.Router{Routing: policy.Routing{By: policy.ByGroup}, Routes: map[string]task.Prompt{"south": {Instruction: "Say it."}}}
	stored, err := json.Marshal(policy.File{Policy: policy.Stored{Varying: router}, Decoding: policy.Decoding{MaxTokens: 7}})
	if err := errors.Join(err, os.Remove(filepath.Join(folder, "request.json")), os.WriteFile(filepath.Join(folder, "policy.json"), stored, 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, routed := tipster(t, append(command, "--set", "group=shop")...).answers(); routed[0] == unrouted[0] || routed[1] != unrouted[1] {
		t.Errorf("got %q; want only the second as in %q", routed, unrouted)
	}
	tipster(t, append(command, "--set", "group=branch")...).fails("new.csv", "branch")
}
