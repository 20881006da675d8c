package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"tipster/eval"
	"tipster/teach"
)

func reviews() string {
	rows := "review,mood\n"
	for i := range 30 {
		rows += fmt.Sprintf("\"fine, %d\",good\nawful %d,bad\n", i, i)
	}
	return rows
}

// quickLesson is a teach command that is over in moments.
func quickLesson(data string, flags ...string) []string {
	return append([]string{"teach", "--data", data, "--student", tiny, "--teacher", tiny, "--method", "freeform", "--steps", "1",
		"--set", "validation_calls=8", "--set", "finalists=2",
		"--set", "group_size=2", "--set", "batch_size=2", "--set", "tip_tokens=8", "--set", "borderline_share=0"}, flags...)
}

func TestTeachNeedsNoMethodAndNoSecondModel(t *testing.T) {
	out, data := filepath.Join(t.TempDir(), "run"), writeFile(t, "reviews.csv", reviews())
	command := []string{"teach", "--data", data, "--student", tiny, "--teacher", tiny, "--offline", "--steps", "8", "--max-prompt-tokens", "900",
		"--set", "select=false", "--set", "rank_labels=true", "--set", "tip_tokens=8", "--out", out}
	wantPhrases(t, tipster(t, command...).succeeds().stdout, "tokens to each request")
	result := decode[teach.Result](t, tipster(t, append(command, "--json")...).succeeds().stdout)
	if result.Method != "auto" || result.Steps != 8 || result.PromptTokens == 0 || result.PromptTokens > 900 {
		t.Errorf("%+v", result)
	}
	wantPhrases(t, readFile(t, filepath.Join(out, "report.html")), "tokens to each request")
	again := decode[comparison](t, tipster(t, "eval", "--run", out, "--json").succeeds().stdout)
	if got := again.Results[len(again.Results)-1]; got.Score != result.Learned.Score || got.Shots != len(result.Demonstrations) {
		t.Errorf("eval gives %+v for %+v", got, result)
	}
}

func TestTeach(t *testing.T) {
	out := filepath.Join(t.TempDir(), "run")
	config := writeFile(t, "settings.toml", "seed = 3\nbase_prompt = 'Overridden.'\ntest_rows = 7\n")
	command := quickLesson(writeFile(t, "reviews.csv", reviews()), "--out", out, "--config", config,
		"--base-prompt", "Say good, or bad.", "--set", "lora_targets=q,v", "--mutator", "unused.gguf")

	first := tipster(t, append(command, "--json")...).succeeds()
	wantPhrases(t, first.stderr, "mood", "train", "validation", "base prompt: Say good, or bad.")
	result := decode[map[string]json.RawMessage](t, first.stdout)
	for _, key := range strings.Fields("method prompt base learned gain gain_ci n steps rollouts seconds") {
		if result[key] == nil {
			t.Errorf("%q is missing from %s", key, first.stdout)
		}
	}
	printed, saved := decode[teach.Result](t, first.stdout), decode[teach.Result](t, readFile(t, filepath.Join(out, "result.json")))
	if !reflect.DeepEqual(printed, saved) || printed.Steps != 1 || printed.N != 7 {
		t.Errorf("printed %+v and saved %+v; want both with 1 step and 7 test rows", printed, saved)
	}
	wantPhrases(t, readFile(t, filepath.Join(out, "run.toml")), "seed = 3", "lora_targets = ['q', 'v']", "budget = ''")

	again := tipster(t, command...).succeeds("On 7 test examples", "base prompt", "learned prompt", "majority class", "gain", out)
	if !strings.Contains(again.stderr, "stored result") || strings.Contains(again.stderr, "student:") {
		t.Errorf("a finished run must not load a model:\n%s", again.stderr)
	}
	for _, note := range saved.Notes {
		if strings.Count(again.stdout+again.stderr, note) != 1 {
			t.Errorf("%q must be said once:\n%s%s", note, again.stderr, again.stdout)
		}
	}
	tipster(t, append(command, "--seed", "4")...).fails("different run", "seed")

	adapter := filepath.Join(out, "teacher-adapter.gguf")
	if replies := generate(t, threeForms, "--adapter", adapter).replies(); len(replies) != 3 {
		t.Errorf("%d replies with the adapter, want 3", len(replies))
	}
	generate(t, threeForms, "--model", adapter).fails("adapter")
}

func TestTeachGivesEachRunAFolderOfItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	data := writeFile(t, "reviews.csv", reviews())
	wantFolders := func(want int, flags ...string) {
		t.Helper()
		tipster(t, quickLesson(data, append(flags, "--steps", "0", "--student", "student.gguf")...)...).succeeds(filepath.Join("runs", "reviews-"))
		if folders, err := os.ReadDir("runs"); err != nil || len(folders) != want {
			t.Fatalf("runs/ holds %v (%v), want %d folders", folders, err, want)
		}
	}
	tipster(t, "pull", tiny, "--out", "student.gguf").succeeds()
	wantFolders(1)
	wantFolders(1, "--threads", "1")
	wantFolders(2, "--seed", "1")
	if err := os.WriteFile(data, []byte(reviews()+"superb,good\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantFolders(3)
	tipster(t, "pull", "random:tiny-qwen2", "--out", "student.gguf").succeeds()
	wantFolders(4)
}

func TestTeachChecksWhatIsCheapBeforeTheModels(t *testing.T) {
	t.Chdir(t.TempDir())
	data, notAModel := writeFile(t, "reviews.csv", reviews()), writeFile(t, "student.gguf", "no")
	lesson := func(data string, flags ...string) outcome {
		return tipster(t, quickLesson(data, append(flags, "--student", notAModel)...)...)
	}
	lesson(data, "--set", "learning_rate=-1").fails("learning_rate")
	lesson(writeFile(t, "broken.csv", reviews()+"one,too,many\n")).fails("broken.csv", "62")
	lesson(data, "--out", filepath.Dir(data)).fails("--out")
	lesson(data, "--out", "/proc/tipster").fails("/proc/tipster", "--out")
	lesson(data).fails(notAModel)
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("failed commands left %v", left)
	}
}

func TestTeachNamesARowPastTheContext(t *testing.T) {
	data := writeFile(t, "reviews.csv", reviews()+strings.Repeat("so very long ", 3000)+",good\n")
	tipster(t, quickLesson(data, "--out", t.TempDir())...).fails("reviews.csv", "62", "context")
}

func TestResultSaysEachNoteOnceUnderTheScores(t *testing.T) {
	var stdout strings.Builder
	result := &teach.Result{Gain: 0.1, GainCI: eval.Interval{-0.1, 0.3}, Steps: 1, Rollouts: 20, Notes: []string{"A doubt.", "Another."}}
	console{stdout: &output{to: &stdout}}.printResult(result, "run")
	wantPhrases(t, stdout.String(), "-0.100 to 0.300\n\nA doubt.\nAnother.\n\n1 step and 20 student calls in")
}
