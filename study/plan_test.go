package study

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tipster/teach"
)

func TestFaultsAreFoundBeforeAnythingRuns(t *testing.T) {
	tasksAndTip := twoTasks + tipRow // ends on line 13
	for name, test := range map[string]struct{ text, want string }{
		"syntax":            {tasksAndTip + "steps = ", "line 14"},
		"a key twice":       {tasksAndTip + "prompt = 'x'", "line 14|prompt"},
		"unknown setting":   {tasksAndTip + "learning_rat = 1", "line 14|did you mean learning_rate"},
		"unknown own key":   {tasksAndTip + "form = 'tip'", "line 14|did you mean from"},
		"misplaced own key": {tasksAndTip + "columns = ['pass@1']", "line 14|does not belong"},
		"wrong type":        {tasksAndTip + "steps = 'many'", "line 14|whole number"},
		"out of range":      {tasksAndTip + "learning_rate = 7", `line 10|"tip"|learning_rate`},
		"one seed":          {"seed = 1" + tasksAndTip, "line 1|seeds ="},
		"a seed twice":      {"seeds = [1, 1]" + tasksAndTip, "line 1|twice"},
		"negative seed":     {"seeds = [-1]" + tasksAndTip, "line 1|negative"},
		"unknown table":     {tasksAndTip + "[[rows]]", `line 14|"rows"`},
		"single brackets":   {twoTasks + "[row]\nname = 'x'", "line 9|[[row]]"},
		"no rows":           {twoTasks, "no [[row]]"},
		"no name":           {tasksAndTip + "[[row]]\nsteps = 1", "line 14|needs a name"},
		"a name of dots":    {tasksAndTip + "[[row]]\nname = '..'", "line 14|needs a name"},
		"a name twice":      {tasksAndTip + tipRow, `line 15|line 10|also named "tip"`},
		"a folder twice":    {tasksAndTip + "[[row]]\nname = 'Tip!'", "line 14|share the folder tip"},
		"unknown task":      {tasksAndTip + "tasks = ['c']", `no task "c"|"a", "b"`},
		"override for none": {tasksAndTip + "on.c.steps = 1", `no task "c"`},
		"bad override":      {tasksAndTip + "[row.on.a]\nstepz = 1", "line 15|did you mean steps"},
		"inline override":   {tasksAndTip + "on = {a = {steps = 1}}", "line 14|on.TASK.KEY"},
		"unknown report":    {tasksAndTip + "report = 'best'", `"best"|single-best`},
		"nothing sampled":   {tasksAndTip + "report = 'sampled'", "sampled_prompts"},
		"unknown column":    {"columns = ['rouge-1']" + tasksAndTip, `"rouge-1"|macro-f1`},
		"unknown method":    {tasksAndTip + "[[row]]\nname = 'x'\nmethod = 'magic'", `line 14|"magic"`},
		"no prompt":         {tasksAndTip + "[[row]]\nname = 'x'\nmethod = 'fixed'", "needs a prompt"},
		"no manual":         {tasksAndTip + "[[row]]\nname = 'x'\nmethod = 'fixed'\nmanual = 'mi'", "no manual"},
		"missing data":      {tasksAndTip + "on.b.test = 'gone.csv'", `task "b"|gone.csv`},
		"missing prompt":    {tasksAndTip + "[[row]]\nname = 'x'\nmethod = 'fixed'\nprompt_file = 'gone.txt'", "gone.txt"},
		"from itself":       {tasksAndTip + "[[row]]\nname = 'x'\nfrom = 'x'", "line 16|no row above"},
		"from and method":   {tasksAndTip + "[[row]]\nname = 'x'\nfrom = 'tip'\nmethod = 'prl'", "line 17|cannot set method"},
		"a later student":   {tasksAndTip + "student_from = 'x'\n[[row]]\nname = 'x'", "line 14|student_from|no row above"},
		"two students":      {tasksAndTip + "[[row]]\nname = 'x'\nstudent_from = 'tip'\nstudent = 'm'", "line 17|cannot set student"},
		"no such student":   {tasksAndTip + "seeds = [1, 2]\n[[row]]\nname = 'x'\nstudent_from = 'tip'", `line 15|whose student it takes|"0"`},
		"unknown reference": {"reference = 'x'" + tasksAndTip, `line 1|no row "x"|"tip"`},
		"negative samples":  {"final_samples = -1" + tasksAndTip, "line 1|from 0 to"},
		"nothing fresh":     {"fresh_samples = 1" + tasksAndTip, "fresh_problems"},
		"other final rows":  {"final_samples = 1" + tasksAndTip + "[[row]]\nname = 'x'\nsplit_seed = 1", `"x"|not those of the row "tip"`},
		"published percent": {tasksAndTip + "published = {'pass@1' = 55.4}", "line 14|from 0 to 1"},
		"published unknown": {tasksAndTip + "published = {bleu = 0.5}", `"bleu"|pass@K`},
		"from other seeds":  {tasksAndTip + "[[row]]\nname = 'x'\nfrom = 'tip'\nseeds = [4]", `seed|"4"`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, test.text)
			_, err := s.check()
			wantPhrases(t, fmt.Sprint(err), append(strings.Split(test.want, "|"), "study.toml")...)
			if _, err := os.Stat(s.options.Out); err == nil {
				t.Error("the folder was made")
			}
		})
	}
}

func TestEachLayerOverridesThoseBeforeIt(t *testing.T) {
	text := "\ufeff" + strings.ReplaceAll(`preset = "paper"
lora_rank = 1
batch_size = 1
group_size = 2
samples = 1
updates = 1
meta_prompt = """
[[row]]
name = "text, and no row" """
[[task]]
name = "a.1"
data = "a.csv"
batch_size = 2 # a comment
group_size = 2
samples = 2
[[row]]
name = "r"
method = "prl"
seeds = [3, 4]
group_size = 3
samples = 3
[row.on."a.1"]
samples = 4
updates = 4
`, "\n", "\r\n")
	s := newScene(t, text)
	s.options.Override = func(s *teach.Settings) error { return s.Set("updates", "5") }
	cells := s.checked().Cells
	c := cells[1].Config
	if got := []int{c.LoRARank, c.BatchSize, c.GroupSize, c.Samples, c.Updates, c.SelectEvery}; !slices.Equal(got, []int{1, 2, 3, 4, 5, 100}) {
		t.Errorf("got %v", got)
	}
	if len(cells) != 2 || c.Out != filepath.Join(s.options.Out, "a-1", "r", "seed-4") || c.Task != cells[0].Config.Task {
		t.Errorf("%d cells, the last in %s; want two that share their task", len(cells), c.Out)
	}

	s.options.Override = func(s *teach.Settings) error { return s.Set("seed", "9") }
	if cells := s.checked().Cells; len(cells) != 1 || cells[0].Config.Seed != 9 {
		t.Errorf("one seed for all gave %v", cells)
	}
}

func TestPathsStartAtTheStudyOrTheDataFolder(t *testing.T) {
	s := newScene(t, "[[task]]\nname = 'own'\ntask = 'tasks/own.toml'\n[[task]]\nname = 'a'\ndata = 'a.csv'\n"+
		"[[row]]\nname = 'r'\nmethod = 'fixed'\nprompt_file = 'p.txt'")
	s.write("tasks/own.toml", "data = '../b.csv'")
	t.Chdir(filepath.Dir(s.dir))
	study, err := Read(filepath.Join(filepath.Base(s.dir), "study.toml"))
	must(t, err)
	for dataDir, wantIn := range map[string]string{"": s.dir, "data": filepath.Join(filepath.Dir(s.dir), "data")} {
		plan, err := study.Plan(Options{DataDir: dataDir})
		must(t, err)
		own, a := plan.Cells[0].Config, plan.Cells[1].Config
		if own.Data != filepath.Join(s.dir, "b.csv") || a.Data != filepath.Join(wantIn, "a.csv") || a.PromptFile != filepath.Join(s.dir, "p.txt") {
			t.Errorf("with %q: %s, %s and %s", dataDir, own.Data, a.Data, a.PromptFile)
		}
	}
}

func TestAPartBringsTheRowsThatItNeeds(t *testing.T) {
	s := newScene(t, twoTasks+tipRow+"[[row]]\nname = 'other'\ntasks = ['a']\n[[row]]\nname = 'moved'\nfrom = 'tip'")
	s.options.Rows, s.options.Tasks = []string{"moved"}, []string{"b"}
	if got := fmt.Sprint(s.checked().Cells); got != "[tip on b, seed 0 moved on b, seed 0]" {
		t.Errorf("got %s", got)
	}
	for row, want := range map[string]string{"other": "none of those rows", "Moved": `no --row "Moved"`} {
		s.options.Rows = []string{row}
		_, err := s.check()
		wantPhrases(t, fmt.Sprint(err), want)
	}
}
