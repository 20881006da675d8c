package task

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tipster/lm"
	"tipster/verifier"
)

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// rows writes twenty lines, in which # is the line's number and @ takes the targets in turn.
func rows(pattern string, targets ...string) string {
	var content strings.Builder
	for i := range 20 {
		content.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "@", targets[i%len(targets)]).Replace(pattern) + "\n")
	}
	return content.String()
}

func mustLoad(t testing.TB, spec Spec) *Task {
	t.Helper()
	loaded, err := Load(spec)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func everyExample(t *Task) []Example { return slices.Concat(t.Train, t.Validation, t.Test) }

func inputsAndTargets(t *Task) (pairs [][2]string) {
	for _, e := range everyExample(t) {
		pairs = append(pairs, [2]string{e.Input, e.Target})
	}
	return pairs
}

func TestFormsOfOneTaskLoadAlike(t *testing.T) {
	noYes := []string{"no", "yes"}
	want := mustLoad(t, Spec{Data: writeFile(t, "clean.csv", "text,label\n"+rows("item #,@", noYes...))})
	for name, c := range map[string]struct {
		content string
		spec    Spec
	}{
		"no header":        {rows("item #\t@", noYes...), Spec{}},
		"target first":     {rows("@,item #", noYes...), Spec{}},
		"unlikely names":   {"verdict,remark\n" + rows("@,item #", noYes...), Spec{}},
		"more columns":     {"id,date,Text,Label\n" + rows("#,May,item #,@", noYes...), Spec{}},
		"data frame index": {",remark,verdict\n" + rows("#,item #,@", noYes...), Spec{}},
		"empty column":     {rows(",item #,@", noYes...), Spec{}},
		"label spellings":  {rows("item #,@", "no", "yes", "NO", " Yes.", "no", "ｙｅｓ", "no", "yes"), Spec{}},
		"numbered":         {rows("item #,@", "0", "1", "0.0", "1.0"), Spec{Labels: noYes}},
		"other numbers":    {rows("item #,@", "-1", "1"), Spec{Labels: []string{"-1=no", " 1 = yes"}}},
		"listed labels":    {rows("item #,@", "No", "YES"), Spec{Labels: noYes}},
		"named columns":    {"The Remark,b,c\n" + rows("item #,x,@", noYes...), Spec{Input: "the_remark", Target: "C"}},
		"positions":        {rows("x,@,item #", noYes...), Spec{Input: "3", Target: "2"}},
		"template":         {"kind,n,verdict\n" + rows("item,#,@", noYes...), Spec{Input: "{kind} {N}"}},
		"long header":      {"What did you make of it?,Would you come again?\n" + rows("item #,@", noYes...), Spec{Target: "Would you come again?"}},
		"JSON Lines":       {rows(`{"id":#,"text":"item #","label":@}`, "0", "1"), Spec{Labels: noYes}},
	} {
		t.Run(name, func(t *testing.T) {
			c.spec.Data = writeFile(t, "data.txt", c.content)
			got := mustLoad(t, c.spec)
			if !slices.Equal(inputsAndTargets(got), inputsAndTargets(want)) || got.BasePrompt != want.BasePrompt {
				t.Errorf("got %q and %q", got.BasePrompt, inputsAndTargets(got))
			}
		})
	}
}

func TestLabelTask(t *testing.T) {
	content := "text,label\n" + rows("item #,@", "spam", "not spam") + "odd one,spma\n"
	path := writeFile(t, "mail.csv", content)
	got := mustLoad(t, Spec{Data: path})
	if got.Name != "mail" || got.VerifierName != "label" || got.Placement != System || got.Sampling.Temperature != 0 {
		t.Errorf("got %+v", got)
	}
	if !strings.Contains(got.BasePrompt, "not spam, spam, spma") {
		t.Errorf("the base prompt %q does not name the labels", got.BasePrompt)
	}
	if want := []Source{{path, fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}}; !slices.Equal(got.Sources, want) {
		t.Errorf("sources are %v, want %v", got.Sources, want)
	}
	if notes := strings.Join(got.Notes, "\n"); !strings.Contains(notes, `"spma" (`+path+", line 22)") {
		t.Errorf("the notes do not point at the lone label:\n%s", notes)
	}
	for _, e := range everyExample(got) {
		if line := strings.Split(content, "\n")[e.Row-1]; line != e.Input+","+e.Target || e.File != path {
			t.Errorf("%+v is not from line %q", e, line)
		}
		for _, answer := range got.Verifier.(verifier.Enumerable).Answers(e.Case) {
			if len(answer) >= got.Sampling.MaxTokens {
				t.Errorf("%q and an end token may not fit in %d tokens", answer, got.Sampling.MaxTokens)
			}
		}
	}
	if got := mustLoad(t, Spec{Data: path, BasePrompt: "Sort it.", Placement: "user"}); got.BasePrompt != "Sort it." || got.Placement != User {
		t.Errorf("the given prompt and placement became %q and %q", got.BasePrompt, got.Placement)
	}
}

func TestLabelsAreKeptAsGiven(t *testing.T) {
	for _, labels := range [][]string{{"1", "0"}, {"1", "2"}, {"<=50K", ">50K"}} {
		got := mustLoad(t, Spec{Data: writeFile(t, "a.csv", rows("@ #,@", labels...)), Labels: labels})
		for _, e := range everyExample(got) {
			if !strings.HasPrefix(e.Input, e.Target+" ") {
				t.Errorf("with labels %q, %q has the target %q", labels, e.Input, e.Target)
			}
		}
	}
}

func TestNumbersMayBeRenumbered(t *testing.T) {
	data := writeFile(t, "a.csv", "text,label\n"+rows("@ #,@", "0", "1", "2"))
	want := map[byte]string{'0': "1", '1': "2", '2': "3"}
	for _, e := range everyExample(mustLoad(t, Spec{Data: data, Labels: []string{"0=1", "1=2", "2=3"}})) {
		if e.Target != want[e.Input[0]] {
			t.Errorf("%q has the target %q", e.Input, e.Target)
		}
	}
}

func TestNamingCountdownsColumnsStillSelectsIt(t *testing.T) {
	data := writeFile(t, "a.csv", "note,nums,target\n"+rows("note #,# 2 3,@", "24", "12"))
	if got := mustLoad(t, Spec{Data: data, Input: "Nums", Target: "target"}); got.VerifierName != "countdown" {
		t.Errorf("the verifier is %s", got.VerifierName)
	}
	if got := mustLoad(t, Spec{Data: data, Input: "note", Labels: []string{"12", "24"}}); got.VerifierName != "label" {
		t.Errorf("with another input, the verifier is %s", got.VerifierName)
	}
}

func TestLoadSaysWhatToDo(t *testing.T) {
	good := "text,label\n" + rows("item #,@", "no", "yes")
	for name, c := range map[string]struct {
		content string
		spec    Spec
		want    string
	}{
		"no data":           {"", Spec{}, "give --data FILE"},
		"no benchmark file": {"", Spec{Task: "gsm8k"}, "openai/grade-school-math"},
		"unknown task":      {"", Spec{Task: "sst9"}, "countdown, cr, demo"},
		"unknown verifier":  {good, Spec{Verifier: "lable"}, "countdown, exact"},
		"foreign verifier":  {good, Spec{Task: "sst2", Verifier: "exact"}, "scored by the label verifier"},
		"unknown placement": {good, Spec{Placement: "top"}, "system, user, each or raw"},
		"unknown column":    {good, Spec{Target: "class"}, `give --target one of "text", "label"`},
		"unknown in braces": {good, Spec{Input: "{txt}!"}, `no column "txt"`},
		"name, no header":   {rows("item #,@", "no", "yes"), Spec{Input: "text"}, "no header"},
		"twin columns":      {"text,text,label\n" + rows("a#,b#,@", "no", "yes"), Spec{Input: "text"}, "2 columns are named"},
		"answer in input":   {good, Spec{Input: "{text} {label}", Target: "label"}, "shown the answer"},
		"which input":       {"subject,body,label\n" + rows("a#,b#,@", "no", "yes"), Spec{}, "give --input"},
		"which target":      {"text,mood,team\n" + rows("a#,@,@", "no", "yes"), Spec{}, "give --target"},
		"nested input":      {rows(`{"messages":["item #"],"label":"@"}`, "no", "yes"), Spec{}, "holds plain text"},
		"one column":        {"text\n" + rows("item #", ""), Spec{}, "only one column"},
		"empty input":       {good + ",no\n", Spec{}, "line 22: the input"},
		"empty target":      {good + "more,\n", Spec{}, "line 22: the target"},
		"outside labels":    {good + "more,maybe\n", Spec{Labels: []string{"no", "yes"}}, `line 22: the target "maybe" is not one of`},
		"numbered from 1":   {rows("item #,@", "1", "2"), Spec{Labels: []string{"no", "yes"}}, "--labels 1=NAME"},
		"bare numbers":      {rows("item #,@", "0", "1"), Spec{BasePrompt: "Good or bad?"}, "name them with --labels"},
		"label twice":       {good, Spec{Labels: []string{"no", "yes", "No"}}, `"No" twice`},
		"empty label":       {good, Spec{Labels: []string{"no", "yes", ""}}, "label 3 of --labels"},
		"one label given":   {good, Spec{Labels: []string{"no"}}, "2 to 500 labels"},
		"one label found":   {rows("item #,@", "no"), Spec{}, "only one label"},
		"one label used":    {rows("item #,@", "no"), Spec{Labels: []string{"no", "yes"}}, "only one label"},
		"too few rows":      {"text,label\na,no\nb,yes\n", Spec{}, "too few rows"},
		"free text":         {"text,label\n" + rows("item #,reply #", ""), Spec{}, "free text"},
		"unsure of header":  {"What did you make of it?,Verdict\n" + rows("item #,@", "no", "yes"), Spec{}, `give --target "Verdict"`},
		"broken numbers":    {"nums,target\n1 2,3\n1 x,3\n", Spec{}, "line 3: the numbers"},
		"unsure thousands":  {"nums,target\n1 2,3.000\n", Spec{}, "line 2: the target"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.content != "" {
				c.spec.Data = writeFile(t, "data.txt", c.content)
			}
			if _, err := Load(c.spec); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want an error with %q", err, c.want)
			}
		})
	}
}

func TestHeldOutFileAlone(t *testing.T) {
	got := mustLoad(t, Spec{Test: writeFile(t, "test.csv", "text,label\na,no\nb,yes\n")})
	if len(got.Test) != 2 || len(got.Validation) != 0 || got.CheckLearnable() == nil {
		t.Errorf("got %+v", got)
	}
}

func TestBuiltinDataNeedsNoFile(t *testing.T) {
	got := mustLoad(t, Spec{Task: "demo"})
	if got.Name != "demo" || got.CheckLearnable() != nil || len(got.Validation) == 0 || len(got.Test) == 0 {
		t.Errorf("got %q", got.Notes)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("text,label\n"+rows("item #,@", "no", "yes"), "{text}!", "")
	f.Add(rows("@\titem #", "0", "1"), "", "0=no,1=yes")
	f.Add("nums,target\n"+rows("[# 2],#", ""), "", "")
	path := writeFile(f, "data.txt", "")
	f.Fuzz(func(t *testing.T, content, input, labels string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := Load(Spec{Data: path, Input: input, Labels: strings.FieldsFunc(labels, func(r rune) bool { return r == ',' })})
		if err != nil {
			return
		}
		if len(got.Train) == 0 || len(got.Validation) == 0 || len(got.Test) == 0 {
			t.Fatalf("a split is empty: %q", got.Notes)
		}
		for _, e := range everyExample(got) {
			if result, err := got.Verifier.Verify(e.Case, e.Target); err != nil || got.VerifierName == "label" && result.Score != 1 {
				t.Fatalf("%+v cannot be answered: %+v, %v", e, result, err)
			}
		}
	})
}

func TestSamplingCanBeSet(t *testing.T) {
	temperature, topK := 0.0, 5
	got := mustLoad(t, Spec{Task: "countdown", Problems: 20, Temperature: &temperature, TopK: &topK})
	if got.Sampling != (lm.Sampling{MaxTokens: 1024, TopK: 5, TopP: 0.95}) {
		t.Errorf("sampling is %+v", got.Sampling)
	}
}

func TestVerifierOptionsArePassedOn(t *testing.T) {
	labels := mustLoad(t, Spec{Task: "demo", MatchCase: true, RankLabels: true, Metric: "macro-f1", PartialCredit: 0.1})
	if e := labels.Test[0]; scoreOf(t, labels, e, strings.ToUpper(e.Target)) != 0 || !labels.RankLabels || labels.Metric.Name != "macro-f1" {
		t.Errorf("got %+v", labels.Metric)
	}
	sums := mustLoad(t, Spec{Task: "countdown", Problems: 20, PartialCredit: 0.1, LastAnswer: true, RankLabels: true})
	if reply := "<answer>1+1</answer>"; scoreOf(t, sums, sums.Test[0], reply) != 0.1 || sums.Verifier.Settled(reply) || sums.RankLabels {
		t.Error("Countdown's options were not used")
	}
}

func TestMaxTokensCapsReplies(t *testing.T) {
	if task, err := Load(Spec{Task: "demo", MaxTokens: 3}); err != nil || task.Sampling.MaxTokens != 3 {
		t.Errorf("task %+v, error %v", task, err)
	}
}
