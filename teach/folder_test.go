package teach

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"tipster/eval"
	"tipster/internal/lmtest"
	"tipster/policy"
	"tipster/task"
)

type object = map[string]json.RawMessage

func readFile(t *testing.T, dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	if strings.HasSuffix(name, ".zst") {
		reader, err := zstd.NewReader(strings.NewReader(string(content)))
		must(t, err)
		defer reader.Close()
		content, err = io.ReadAll(reader)
		must(t, err)
	}
	return string(content)
}

func readLines[Row any](t *testing.T, text string) (rows []Row) {
	t.Helper()
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var row Row
		must(t, decoder.Decode(&row))
		rows = append(rows, row)
	}
	return rows
}

func readEvents(t *testing.T, dir, name string) (events []object) {
	t.Helper()
	for _, event := range readLines[object](t, readFile(t, dir, "events.jsonl")) {
		if string(event["event"]) == `"`+name+`"` {
			events = append(events, event)
		}
	}
	return events
}

func wantKeys(t *testing.T, got object, keys string) {
	t.Helper()
	for key := range strings.FieldsSeq(keys) {
		if got[key] == nil {
			t.Errorf("no %q in %s", key, got)
		}
	}
}

func TestTheFolderAgreesWithTheResult(t *testing.T) {
	s := newScene(t, "budget=4m", "student=small")
	r := s.run(t)
	wantKeys(t, readLines[object](t, readFile(t, s.Out, "result.json"))[0], "method prompt base learned gain gain_ci n steps rollouts seconds")
	wantKeys(t, readEvents(t, s.Out, "step")[r.Steps-1],
		"step reward best_reward score entropy entropy_weight kl gradient_norm tip_tokens cut_off write_seconds score_seconds update_seconds tips")

	request := readLines[policy.Request](t, readFile(t, s.Out, "request.json"))[0]
	if m := request.Messages; len(m) != 2 || m[0].Content != r.Prompt || m[1].Content != "{input}" || request.Model != "small" || readFile(t, s.Out, "prompt.txt") != r.Prompt {
		t.Errorf("the request is %+v", request)
	}

	var chosen []candidateLine
	for _, line := range readLines[candidateLine](t, readFile(t, s.Out, "prompts.jsonl")) {
		if line.Chosen {
			chosen = append(chosen, line)
		}
	}
	if len(chosen) != 1 || chosen[0].Messages[0].Content != r.Prompt || chosen[0].Split != "validation" {
		t.Fatalf("chosen: %+v", chosen)
	}

	calls, right := 0, 0.0
	for _, phase := range []string{Preparing, Training, Selecting, Testing} {
		for _, rollout := range readLines[eval.Rollout](t, readFile(t, s.Out, "rollouts/"+phase+".jsonl.zst")) {
			if calls++; phase == Testing && rollout.Prompt == chosen[0].ID {
				right += rollout.Score
			}
		}
	}
	if calls != r.Rollouts || right/float64(r.N) != r.Learned.Score {
		t.Errorf("the rollouts hold %d calls and %v right; the result is %+v", calls, right, r)
	}
}

func TestARawPromptIsExportedAsText(t *testing.T) {
	s := newScene(t, "steps=1")
	s.Task.Placement = task.Raw
	r := s.run(t)
	if got := readLines[policy.Request](t, readFile(t, s.Out, "request.json"))[0]; got.Text != r.Prompt+"\n\n{input}\n" || got.Messages != nil {
		t.Errorf("the request is %+v", got)
	}
}

func TestAFinishedRunIsNeverRedone(t *testing.T) {
	s := newScene(t, "steps=2")
	s.Task.BasePrompt = "Say \"it\",\r\n\t'''é\\ \x01"
	if r, err := Stored(s.Config); r != nil || err != nil {
		t.Fatalf("before the run: %v, %v", r, err)
	}
	want := s.run(t)
	want.Stored = true

	again := Config{Settings: Defaults(), Task: s.Task, Out: s.Out}
	must(t, again.LoadFile(filepath.Join(s.Out, "run.toml")))
	again.Threads = 3
	if got, err := Run(t.Context(), again); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}

	again.Seed, again.Steps, again.Hashes = 4, nil, map[string]string{TeacherRole: "other"}
	again.Task.Test[0].Target = "no"
	_, err := Run(t.Context(), again)
	wantError(t, err, "seed was 0 and is now 4", "steps was 2 and is now unset", "the teacher model has changed", "the test data has changed")
}

// testdata/format1 is never rewritten: it stands for the runs that users already have.
func TestAFormat1RunOpens(t *testing.T) {
	config := Config{Settings: Defaults(), Task: lmtest.Task(t, 4, 6, 6), Out: "testdata/format1"}
	must(t, config.LoadFile("testdata/format1/run.toml"))
	r, err := Stored(config)
	must(t, err)
	if r == nil || r.Prompt != planted || r.N != 6 || r.Steps != 2 || r.Gain != r.Learned.Score-r.Base.Score {
		t.Errorf("%+v", r)
	}
	if rollouts := readLines[eval.Rollout](t, readFile(t, config.Out, "rollouts/test.jsonl.zst")); len(rollouts) != 12 {
		t.Errorf("%d test rollouts", len(rollouts))
	}
}

func TestASavedSplitIsReadBackWhole(t *testing.T) {
	s := newScene(t, "steps=0")
	want := &s.Task.Test[0]
	want.Group, want.Reasoning, want.References, want.Numbers, want.Fields = "g", "r", []string{"yes"}, []int{1}, `{"a":"<"}`
	s.run(t)
	var got []task.Example
	must(t, ReadSplit(s.Out, "test", func(e task.Example) { got = append(got, e) }))
	if got[0].File, got[0].Row = want.File, want.Row; !reflect.DeepEqual(got[0], *want) || len(got) != len(s.Task.Test) {
		t.Errorf("got %+v, want %+v", got[0], want)
	}
}
