package task

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestLoadInputs(t *testing.T) {
	noYes := Spec{Verifier: "label", Labels: []string{"no", "yes"}}
	with := func(input, target string) Spec {
		spec := noYes
		spec.Input, spec.Target = input, target
		return spec
	}
	for name, c := range map[string]struct {
		content string
		spec    Spec
	}{
		"lines.txt":       {rows("well, item #", ""), noYes},
		"named.txt":       {rows("well, item #", ""), with("text", "label")},
		"position.txt":    {rows("well, item #", ""), with("2", "1")},
		"template.txt":    {rows("#", ""), with("well, item {n}", "")},
		"labelled.txt":    {rows("well, item #\t@", "0", "1"), noYes},
		"commas.txt":      {rows(`"well, item #",@`, "no", "yes"), noYes},
		"one.csv":         {"text\n" + rows(`"well, item #"`, ""), noYes},
		"ids.csv":         {"id,remark\n" + rows(`#,"well, item #"`, ""), noYes},
		"summary.csv":     {"id,summary\n" + rows(`#,"well, item #"`, ""), noYes},
		"unlabelled.csv":  {"label,remark\n" + rows(`,"well, item #"`, ""), noYes},
		"odd names.csv":   {"verdict,remark\n" + rows(`@,"well, item #"`, "no", "yes"), noYes},
		"template.csv":    {"a,b\n" + rows("well,item #", ""), with("{a}, {b}", "label")},
		"one field.jsonl": {rows(`{"prompt":"well, item #"}`, ""), Spec{Verifier: "rouge"}},
		"chats.jsonl":     {rows(`{"messages":[{"role":"user","content":"well, item #"}]}`, ""), noYes},
	} {
		examples, _, err := LoadInputs(c.spec, writeFile(t, name, c.content))
		got := ""
		for _, e := range examples {
			got += e.Input + e.Target + "\n"
		}
		if err != nil || got != rows("well, item #", "") {
			t.Errorf("%s: got %.60q, %v", name, got, err)
		}
	}
}

func TestLoadInputsOfCountdown(t *testing.T) {
	path := writeFile(t, "a.csv", "nums,target,size\n2 54 17,20,small\n")
	want := Countdown([]int{2, 54, 17}, 20)
	want.File, want.Row, want.Group = path, 2, "small"
	if got, _, err := LoadInputs(Spec{Task: "countdown", Group: "size"}, path); err != nil || !reflect.DeepEqual(got, []Example{want}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestStoredSettingsGiveTheSameTask(t *testing.T) {
	for _, spec := range []Spec{
		{Task: "demo"},
		{Task: "countdown", Problems: 20},
		{Data: writeFile(t, "a.csv", rows("item #,@", "no", "Yes", "yes")), Placement: "raw"},
		{Data: writeFile(t, "a.csv", rows("item #,@", "0", "1")), Labels: []string{"1=no", "0=yes"}},
		{Data: writeFile(t, "a.csv", "text,summary\n"+rows("item #,it was all about item #", ""))},
	} {
		checkRoundTrip(t, spec, mustLoad(t, spec))
	}
}

func checkRoundTrip(t *testing.T, spec Spec, want *Task) {
	t.Helper()
	spec.Verifier, spec.Labels, spec.BasePrompt, spec.MaxTokens = want.VerifierName, want.LabelSetting, want.BasePrompt, want.Sampling.MaxTokens
	if again := mustLoad(t, spec); !reflect.DeepEqual(everyExample(again), everyExample(want)) {
		t.Errorf("%+v loads other examples", spec)
	}
	spec.Data = "not read"
	got, err := Describe(spec)
	if err != nil || !slices.Equal(got.Labels, want.Labels) || got.BasePrompt != want.BasePrompt || got.Sampling != want.Sampling ||
		got.Placement != want.Placement || got.Metric.Name != want.Metric.Name || len(everyExample(got)) > 0 {
		t.Errorf("%+v is described as %+v, %v", spec, got, err)
	}
}

func TestBuiltinPromptsNameTheirLabels(t *testing.T) {
	for _, name := range Names() {
		got, err := Describe(Spec{Task: name})
		if err != nil {
			t.Fatal(err)
		}
		prompts := []string{got.BasePrompt}
		for _, manual := range got.Manual {
			prompts = append(prompts, manual.Instruction)
		}
		for _, prompt := range prompts {
			if slices.ContainsFunc(got.Labels, func(label string) bool { return !strings.Contains(prompt, label) }) || len(got.Labels) == 2 && strings.Contains(prompt, "terrible") {
				t.Errorf("%s: %q does not ask for %q", name, prompt, got.Labels)
			}
		}
	}
	if got, err := Describe(Spec{Task: "sst2", Labels: []string{"bad", "good"}}); err != nil || got.Manual != nil || !strings.Contains(got.BasePrompt, "bad, good") {
		t.Errorf("with other labels, got %+v, %v", got, err)
	}
}

func TestBuiltinsReadOtherCopies(t *testing.T) {
	for _, c := range []struct{ task, row, want string }{
		{"sst2", `{"idx":0,"sentence":"x","label":1}`, "positive"},
		{"sst5", `{"text":"x","label":4,"label_text":"very positive"}`, "great"},
		{"subj", `{"text":"x","label":0,"label_text":"objective"}`, "objective"},
		{"trec", `{"text":"x","coarse_label":0,"fine_label":1}`, "Expression"},
		{"agnews", `{"text":"x","label":"Sci/Tech"}`, "Tech"},
		{"samsum", `{"id":"1","dialogue":"x","summary":"y"}`, "y"},
		{"asset", `{"original":"x","simplifications":["y","z"]}`, "y"},
		{"gsm8k", `{"question":"x","answer":"so\n#### 3"}`, "3"},
	} {
		got := mustLoad(t, Spec{Task: c.task, Test: writeFile(t, "a.jsonl", c.row)})
		if e := got.Test[0]; e.Input != "x" || e.Target != c.want {
			t.Errorf("%s: %s was read as %+v", c.task, c.row, e)
		}
	}
}
