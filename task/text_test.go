package task

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

func scoreOf(t testing.TB, task *Task, e Example, reply string) float64 {
	t.Helper()
	result, err := task.Verifier.Verify(e.Case, reply)
	if err != nil {
		t.Fatal(err)
	}
	return result.Score
}

func exampleAt(task *Task, row int) Example {
	all := everyExample(task)
	return all[slices.IndexFunc(all, func(e Example) bool { return e.Row == row })]
}

func TestVerifierIsInferred(t *testing.T) {
	for name, c := range map[string]struct{ content, verifier, input, target string }{
		"worked":     {strings.ReplaceAll(rows(`{"question":"sum #","answer":"so\n@ 1,000"}`, "MARK"), "MARK", "####"), "number", "sum 0", "1000"},
		"numbers":    {rows(`{"puzzle":"sum #","value":7#3}`, ""), "number", "sum 0", "703"},
		"object":     {rows(`{"id":#,"remark":"item #","output":{"size":#}}`, ""), "json", "item 0", `{"size":0}`},
		"prose":      {rows(`{"summary":"it was all about item #","dialogue":"talk #"}`, ""), "rouge", "talk 0", "it was all about item 0"},
		"references": {rows(`{"text":"talk #","target":["it was all about item #","other"]}`, ""), "rouge", "talk 0", "it was all about item 0"},
		"answers":    {rows(`{"question":"who #","answers":["name #","alias"]}`, ""), "exact", "who 0", "name 0"},
		"labels":     {rows(`{"summary":"bug #","priority":"@","meta":{"by":"a#"}}`, "low", "high"), "label", "bug 0", "low"},
		"verl":       {rows(`{"source":"s","prompt":[{"role":"user","content":"sum #"}],"reward_model":{"ground_truth":"7#3"}}`, ""), "number", "sum 0", "703"},
	} {
		t.Run(name, func(t *testing.T) {
			path := writeFile(t, "data.jsonl", c.content)
			got := mustLoad(t, Spec{Data: path})
			e := exampleAt(got, 1)
			if got.VerifierName != c.verifier || e.Input != c.input || e.Target != c.target || !strings.Contains(strings.Join(got.Notes, "\n"), "verifier: "+c.verifier) {
				t.Fatalf("got %+v; %q", e, got.Notes)
			}
			if scoreOf(t, got, e, e.Target) != 1 || got.Sampling.Temperature != 0 || got.Sampling.MaxTokens < 7 || got.BasePrompt == "" {
				t.Errorf("got %q and %+v", got.BasePrompt, got.Sampling)
			}
			tiny := writeFile(t, "tiny.jsonl", strings.Join(strings.Split(c.content, "\n")[:4], "\n"))
			if few := mustLoad(t, Spec{Test: tiny}); few.VerifierName != c.verifier || len(few.Test) != 4 || exampleAt(few, 1).ID != e.ID {
				t.Errorf("four rows give %q", few.Notes)
			}
			if _, err := Load(Spec{Data: tiny, Verifier: c.verifier}); !errors.Is(err, ErrTooFewRows) {
				t.Errorf("splitting four rows gives %v", err)
			}
		})
	}
}

func TestTextTasksSayWhatToDo(t *testing.T) {
	for want, c := range map[string]struct {
		content string
		spec    Spec
	}{
		"answers or classes":         {rows(`{"text":"item #","label":#}`, ""), Spec{}},
		"--verifier exact or rouge":  {rows(`{"text":"item #","output":"mot #"}`, ""), Spec{}},
		"the targets are lists":      {rows(`{"text":"item #","labels":["@","b"]}`, "a", "c"), Spec{}},
		"give --target":              {rows(`{"english":"item #","german":"Ding #"}`, ""), Spec{}},
		"'{instruction} {input}'":    {rows(`{"instruction":"do #","input":"item #","output":"this is how to do it #"}`, ""), Spec{}},
		"line 1: ":                   {rows(`{"text":"item #","target":"none"}`, ""), Spec{Verifier: "number"}},
		"list of targets is empty":   {rows(`{"text":"item #","target":[]}`, ""), Spec{Verifier: "exact"}},
		"leave out --labels":         {rows(`{"text":"item #","target":"a"}`, ""), Spec{Verifier: "exact", Labels: []string{"a", "b"}}},
		"shown the answer":           {rows(`{"text":"item #","target":{"a":#}}`, ""), Spec{Input: "target.a", Target: "target"}},
		`no column "team"`:           {rows(`{"text":"item #","label":"@"}`, "a", "b"), Spec{Group: "team"}},
		"line 21: the chat does not": {rows(chat("", "item #", "@"), "a", "b") + `{"messages":[{"role":"user","content":"hi"}]}`, Spec{}},
	} {
		c.spec.Data = writeFile(t, "data.jsonl", c.content)
		if _, err := Load(c.spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestWorkedSolutionsBecomeReasoning(t *testing.T) {
	path := writeFile(t, "a.jsonl", `{"question":"q","answer":"2*5 = <<2*5=10>>10 bags of 100\n#### 1,000"}`)
	got := mustLoad(t, Spec{Test: path})
	if turn, ok := got.Demonstration(got.Test[0], true); !ok || turn.Output != "2*5 = 10 bags of 100\nThe answer is 1000." {
		t.Errorf("got %q", turn.Output)
	}
	exact := mustLoad(t, Spec{Task: "gsm8k", Verifier: "exact", Test: path})
	if _, ok := exact.Demonstration(exact.Test[0], true); ok || scoreOf(t, exact, exact.Test[0], "1000") != 1 || !strings.Contains(exact.BasePrompt, "answer only") {
		t.Errorf("got %q and %+v", exact.BasePrompt, exact.Test[0])
	}
}

func TestGroupAndReasoningColumns(t *testing.T) {
	path := writeFile(t, "a.csv", "team,why,puzzle,value\n"+rows("@,count to 2,sum #,7#3", "a", "b"))
	got := mustLoad(t, Spec{Data: path, Group: "team", Reasoning: "why"})
	if e := exampleAt(got, 2); e.Group != "a" || e.Input != "sum 0" || e.Reasoning != "count to 2\nThe answer is 703." {
		t.Errorf("got %+v", e)
	}
	got = mustLoad(t, Spec{Data: path, Group: "team", Reasoning: "why", Verifier: "exact"})
	if exampleAt(got, 2).Reasoning != "" || !strings.Contains(strings.Join(got.Notes, "\n"), "reasoning of 20 rows is not used") {
		t.Errorf("got %q", got.Notes)
	}
}

func TestJudgeAndExecNeedNoTarget(t *testing.T) {
	judged := mustLoad(t, Spec{Data: writeFile(t, "a.txt", rows("Well, write poem #", "")), Verifier: "judge:" + writeFile(t, "rubric.txt", "It rhymes.")})
	if e := exampleAt(judged, 1); e.Input != "Well, write poem 0" || e.Target != "" || e.Fields != "" {
		t.Errorf("got %+v", e)
	}
	if _, ok := judged.Demonstration(judged.Train[0], false); ok {
		t.Error("a row with no target is a demonstration")
	}
	run := mustLoad(t, Spec{Data: writeFile(t, "a.jsonl", rows(`{"prompt":"code #","tests":["a"],"lang":"go"}`, "")), Verifier: "exec:true"})
	if e := exampleAt(run, 1); e.Target != "" || e.Fields != `{"lang":"go","prompt":"code 0","tests":["a"]}` {
		t.Errorf("got %+v", e)
	}
}

// chat writes a row whose turns are the user's and the assistant's by turns.
func chat(system string, turns ...string) string {
	var messages []map[string]string
	if system != "" {
		messages = append(messages, map[string]string{"role": "system", "content": system})
	}
	for i, turn := range turns {
		messages = append(messages, map[string]string{"role": []string{"user", "assistant"}[i%2], "content": turn})
	}
	text, _ := json.Marshal(messages)
	return `{"messages":` + string(text) + `,"mood":"@"}`
}

func TestChats(t *testing.T) {
	for note, c := range map[string]struct {
		row                   string
		spec                  Spec
		prompt, input, target string
	}{
		"base prompt: the system": {chat("Sort it.", "item #", "@"), Spec{}, "Sort it.", "item 0", "no"},
		"gives way":               {chat("Sort it.", "item #", "@"), Spec{BasePrompt: "Mine."}, "Mine.", "item 0", "no"},
		"start of its input":      {chat("Shop #.", "item #", "@"), Spec{}, "Classify", "Shop 0.\n\nitem 0", "no"},
		"as a transcript":         {chat("", "hi", "hello", "item #", "@"), Spec{}, "Classify", "user: hi\n\nassistant: hello\n\nuser: item 0", "no"},
		"20 chats is not used":    {chat("", "item #", "reply"), Spec{Target: "mood"}, "Classify", "item 0", "no"},
	} {
		c.spec.Data = writeFile(t, "chats.jsonl", rows(c.row, "no", "yes"))
		got := mustLoad(t, c.spec)
		e := exampleAt(got, 1)
		if !strings.HasPrefix(got.BasePrompt, c.prompt) || e.Input != c.input || e.Target != c.target || !strings.Contains(strings.Join(got.Notes, "\n"), note) {
			t.Errorf("%s: got %q, %+v and %q", note, got.BasePrompt, e, got.Notes)
		}
		if inputs, _, err := LoadInputs(c.spec, c.spec.Data); err != nil || inputs[0].ID != e.ID || inputs[0].Target != "" {
			t.Errorf("%s: as inputs, got %+v, %v", note, inputs, err)
		}
	}
}

func FuzzFinalAnswerAndReferences(f *testing.F) {
	for _, seed := range []string{"so\n#### 1,000", "#### -3.5", "x\nA: 2", "#### Title", `["a",1,null,""]`, `[["a"]]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, target string) {
		working, answer, ok := cutFinalAnswer(target)
		if ok && (!strings.Contains(target, working) || !plainNumber.MatchString(answer)) || !ok && answer != target {
			t.Fatalf("%q gives %q and %q", target, working, answer)
		}
		if list := References(target); slices.Contains(list, "") || list != nil && !isJSONValue(target) {
			t.Fatalf("%q gives the references %q", target, list)
		}
	})
}
