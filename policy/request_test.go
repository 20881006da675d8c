package policy

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
	"tipster/task"
)

func TestAStoredPromptMakesTheSameRequestOnAnyTask(t *testing.T) {
	placements := rapid.SampledFrom([]task.Placement{task.System, task.User, task.Each, task.Raw})
	text := rapid.SampledFrom([]string{"", "a", "two\n\nparagraphs\n", task.InputMark, "x\n\n" + task.InputMark})
	property.Check(t, func(t *rapid.T) {
		prompt := task.Prompt{Instruction: text.Draw(t, "instruction")}
		for range rapid.IntRange(0, 2).Draw(t, "shots") {
			prompt.Demonstrations = append(prompt.Demonstrations, task.Turn{Input: text.Draw(t, "input"), Output: text.Draw(t, "output")})
		}
		was, now := &task.Task{Placement: placements.Draw(t, "was")}, &task.Task{Placement: placements.Draw(t, "now")}
		if was.Placement == task.System || was.Placement == task.Each {
			prompt.Frame = task.Frame{Before: text.Draw(t, "before"), After: rapid.SampledFrom([]string{"", "\"\nLabel:"}).Draw(t, "after")}
		}
		read, err := LayOut(was, prompt).Prompt()
		if got, want := now.Input(read, "row"), was.Input(prompt, "row"); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	})
}

func TestReadPrompt(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"p.txt", "\ufeffOne\r\ntwo {input}\r\n", "One\ntwo {input}"},
		{"p.json", `{"messages":[{"role":"system","content":"Hi"},{"role":"user","content":"{input}"}]}`, "Hi"},
		{"p.json", `{"messages":[{"role":"user","content":"no mark"}]}`, "last user turn"},
		{"p.json", `{"messages":[{"role":"user","content":"Hi\n\nQ: a"},{"role":"assistant","content":"b"},{"role":"user","content":"Hi\n\nQ: {input}"}]}`, "Hi"},
		{"p.json", `{"messages":[{"role":"user","content":"a"},{"role":"assistant","content":"b"},{"role":"user","content":"Q: {input}"}]}`, "around the input of every other"},
		{"p.json", `{"score":1}`, `must have "messages"`},
		{"p.json", `[`, "p.json is not a request"},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.content), 0o666); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadPrompt(path); err == nil && got.Instruction != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %+v, %v", c.content, got, err)
		}
	}
}

func TestARequestLeavesNothingToTheServer(t *testing.T) {
	prompt := task.Prompt{Instruction: "Stop at <|im_end|>.", Placement: task.System}
	text, err := Request{"http://a/v1,http://b/v1#m", LayOut(&task.Task{}, prompt), Decoding{MaxTokens: 9, Temperature: 0.6}}.MarshalJSON()
	want := `{"model":"m","messages":[{"role":"system","content":"Stop at <` + "\u2060" + `|im_end|>."},{"role":"user","content":"{input}"}],` +
		`"max_tokens":9,"temperature":0.6,"top_k":-1,"top_p":1,"min_p":0,"samplers":["temperature","top_k","top_p"]}` + "\n"
	if err != nil || string(text) != want {
		t.Errorf("got %s, %v; want %s", text, err, want)
	}
	path := filepath.Join(t.TempDir(), "request.json")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	if read, err := ReadPrompt(path); err != nil || !reflect.DeepEqual(read, prompt) {
		t.Errorf("read %+v, %v; want %+v", read, err, prompt)
	}
}
