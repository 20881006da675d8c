package study

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tipster/eval"
	"tipster/task"
	"tipster/teach"
)

// records gives the lines of results.csv, by the header's names.
func (s *scene) records() (records []map[string]string) {
	s.t.Helper()
	lines, err := csv.NewReader(strings.NewReader(s.read(CSVFile))).ReadAll()
	must(s.t, err)
	for _, line := range lines[1:] {
		record := map[string]string{}
		for i, name := range lines[0] {
			record[name] = line[i]
		}
		records = append(records, record)
	}
	return records
}

func TestAStudySumsUpItsCellsAndRunsEachOnce(t *testing.T) {
	s := newScene(t, "seeds = [0, 1]\ntemperature = 1.0"+twoTasks+tipRow+"[[row]]\nname = 'idle'\nmethod = 'fixed'\nprompt = 'x'\ntasks = ['b']\nseeds = [0]")
	plan := s.run()
	score := func(cell int) float64 { return plan.Cells[cell].Result.Learned.Score }
	pair := func(x, y float64) string { return fmt.Sprintf("%.3f ± %.3f *", (x+y)/2, math.Abs(x-y)/math.Sqrt2) }
	if len(s.equipped) != 5 || score(0) == score(1) && score(2) == score(3) {
		t.Fatalf("%d runs, whose seeds made no difference", len(s.equipped))
	}
	table := plan.Table()
	wantLine(t, table, "row", "a accuracy", "b accuracy", "average")
	wantLine(t, table, "tip", pair(score(0), score(1)), pair(score(2), score(3)), fmt.Sprintf("%.3f", ((score(0)+score(1))/2+(score(2)+score(3))/2)/2))
	wantLine(t, table, "idle", "", fmt.Sprintf("%.3f", score(4)), "")
	wantPhrases(t, lineOf(t, table, baseLine)[0], fmt.Sprintf("%.3f ±", (plan.Cells[0].Result.Base.Score+plan.Cells[1].Result.Base.Score)/2))

	r, record := plan.Cells[1].Result, s.records()[1]
	for field, want := range map[string]string{
		"seed": "1", "score": fmt.Sprint(r.Learned.Score), "base_high": fmt.Sprint(r.Base.CI[1]), "gain_low": fmt.Sprint(r.GainCI[0]),
		"n": fmt.Sprint(r.N), "calls": fmt.Sprint(r.Rollouts), "prompt": planted, "folder": "a/tip/seed-1", "status": Finished,
		"prompt_tokens": fmt.Sprint(r.PromptTokens),
	} {
		if record[field] != want {
			t.Errorf("%s is %q, want %q", field, record[field], want)
		}
	}

	before := s.read(MarkdownFile) + s.read(CSVFile)
	if s.run(); len(s.equipped) > 0 || s.read(MarkdownFile)+s.read(CSVFile) != before {
		t.Errorf("the second time made %d runs, or other results", len(s.equipped))
	}
	s.options.Override = func(s *teach.Settings) error { return s.Set("budget", "1m") }
	_, err := s.check()
	wantPhrases(t, fmt.Sprint(err), "different run", "budget", "seed-0")
}

func TestAFailedCellStopsNoOther(t *testing.T) {
	s := newScene(t, twoTasks+tipRow+"on.a.student = 'broken'\n[[row]]\nname = 'moved'\nfrom = 'tip'")
	table := s.run().Table()
	for _, row := range []string{"tip", "moved"} {
		if line := lineOf(t, table, row); line[0] != Failed || !strings.HasSuffix(line[1], gainMark) || line[2] != "" {
			t.Errorf("%s: %q", row, line)
		}
	}
	wantPhrases(t, s.read(MarkdownFile), "tip on a, seed 0: no such weights", `needs the prompt of the row "tip"`)
	if s.run(); len(s.equipped) != 1 || s.records()[0]["error"] != "no such weights" {
		t.Errorf("%d runs the second time, and %v", len(s.equipped), s.records()[0])
	}
}

func TestAnInterruptLeavesTheTableSoFar(t *testing.T) {
	s := newScene(t, "seeds = [0, 1]"+twoTasks+tipRow)
	ctx, interrupt := context.WithCancel(t.Context())
	s.onEquip = func() {
		if len(s.equipped) == 2 {
			interrupt()
		}
	}
	if err := s.checked().Run(ctx, Runner{Equip: s.equip}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	wantPhrases(t, s.read(MarkdownFile), " (1 of 2 seeds) | not run |")
	if s.run(); len(s.equipped) != 3 {
		t.Errorf("%d runs were left, want 3", len(s.equipped))
	}
}

func TestARowTakesThePromptOfAnother(t *testing.T) {
	for _, placement := range []task.Placement{task.System, task.User, task.Raw} {
		s := newScene(t, fmt.Sprintf(`placement = %q
			[[task]]
			name = "a"
			data = "a.csv"
			[[row]]
			name = "shown"
			method = "random-shot"
			prompt = %q
			shots = 2
			steps = 1
			select = false
			seeds = [5]
			[[row]]
			name = "bare"
			from = "shown"
			shots = 0
			[[row]]
			name = "moved"
			from = "shown"
			student = "weak"`, placement, planted))
		plan := s.run()
		shown, bare, moved := plan.Cells[0], plan.Cells[1], plan.Cells[2]
		must(t, errors.Join(shown.Err, bare.Err, moved.Err))
		if len(shown.Result.Demonstrations) != 2 || bare.Result.Prompt != planted || len(bare.Result.Demonstrations) > 0 {
			t.Errorf("%s: without its examples, %+v became %+v", placement, shown.Result, bare.Result)
		}
		if want := strings.Replace(s.read("a/shown/seed-5/request.json"), "{", "{\n  \"model\": \"weak\",", 1); s.read("a/moved/seed-5/request.json") != want {
			t.Errorf("%s: the request changed on its way to another student", placement)
		}
		wantLine(t, plan.Table(), "base prompt for moved", fmt.Sprintf("%.3f", moved.Result.Base.Score))
		if s.run(); len(s.equipped) > 0 {
			t.Errorf("%s: %d runs were made again", placement, len(s.equipped))
		}
	}
}

func TestAPromptThatVariesCannotBeTaken(t *testing.T) {
	s := newScene(t, twoTasks+"[[row]]\nname = 'knn'\nmethod = 'knn-shot'\nselect = false\ntasks = ['a']\n[[row]]\nname = 'moved'\nfrom = 'knn'")
	wantPhrases(t, fmt.Sprint(s.run().Cells[1].Err), "varies with the input")
}

func TestTheBaseLineIsOfTheLargestTest(t *testing.T) {
	s := newScene(t, twoTasks+tipRow+"budget = '10s'\n[[row]]\nname = 'long'\nmethod = 'fixed'\nprompt = 'x'")
	s.options.Tasks = []string{"a"}
	plan := s.run()
	short, long, table := plan.Cells[0].Result, plan.Cells[1].Result, plan.Table()
	if short.N >= long.N {
		t.Fatalf("%d and %d rows", short.N, long.N)
	}
	wantLine(t, table, baseLine, fmt.Sprintf("%.3f", long.Base.Score), fmt.Sprint(long.N))
	wantLine(t, table, "tip", fmt.Sprintf("%.3f *", short.Learned.Score), fmt.Sprint(short.N))
	wantPhrases(t, fmt.Sprint(table.Notes), "different numbers of rows")
}

func TestOneRunGivesSeveralLinesAndColumns(t *testing.T) {
	s := newScene(t, "columns = ['pass@1', 'pass@4', 'macro-f1', 'pass@9']"+twoTasks+
		"[[row]]\nname = 'r'\ntasks = 'a'\nsampled_prompts = 2\nreport = ['learned', 'sampled', 'single-best']")
	plan := s.checked()
	summary := func(x float64) eval.Summary {
		return eval.Summary{PassAt: map[int]float64{1: x, 4: x + 0.1}, Metrics: map[string]float64{"macro-f1": x - 0.1}}
	}
	plan.Cells[0].Result = &teach.Result{
		Base: summary(0.2), Learned: summary(0.3), GainCI: eval.Interval{0.01, 0.2}, SingleBest: new(summary(0.8)),
		Sampled: &teach.Sampled{Each: []eval.Summary{summary(0.4), summary(0.6)}},
	}
	table := plan.Table()
	wantLine(t, table, baseLine, "0.200", "0.300", "0.100", "-")
	wantLine(t, table, "r", "0.300 *", "0.400", "0.200", "-")
	wantLine(t, table, "r, sampled", "0.500 ± 0.141", "0.600 ± 0.141", "0.400 ± 0.141", "-")
	wantLine(t, table, "r, single best (not deployable)", "0.800", "0.900", "0.700", "-")
	if len(plan.Cells) != 1 || !plan.Cells[0].Config.SingleBest {
		t.Errorf("want one cell, which tests its parts: %v", plan.Cells)
	}
}

func TestNamesAndPromptsStayText(t *testing.T) {
	s := newScene(t, twoTasks+"[[row]]\nname = '=../../A|<b>*1'\nmethod = 'fixed'\nprompt = \"@SUM(1),\\n\\\"x\\\"\"\nselect = false\ntasks = 'a'")
	s.run()
	wantPhrases(t, s.read(MarkdownFile), `| =../../A\|\<b\>\*1 |`)
	if r := s.records()[0]; r["row"] != "'=../../A|<b>*1" || r["prompt"] != "'@SUM(1),\n\"x\"" || r["folder"] != "a/a-b-1/seed-0" {
		t.Errorf("%q", r)
	}
	_, err := os.Stat(filepath.Join(s.options.Out, "a", "a-b-1", "seed-0", "result.json"))
	must(t, err)
}

func TestAStrangersResultsAreKept(t *testing.T) {
	s := newScene(t, twoTasks+tipRow)
	s.write("out/results.md", "# My notes")
	_, err := s.check()
	wantPhrases(t, fmt.Sprint(err), "results.md", "would be replaced")
}

func TestARowFollowsThePromptOfOneThatIsCarriedOn(t *testing.T) {
	const rows = twoTasks + "[[row]]\nname = 'learned'\ntasks = ['a']\nselect = false\nmethod = 'freeform'\nlearning_rate = 0.5\ngroup_size = 2\nsteps = %d\n" +
		"[[row]]\nname = 'moved'\nfrom = 'learned'"
	s := newScene(t, fmt.Sprintf(rows, 1))
	s.run()
	first := s.read("a/moved/seed-0/request.json")
	s.write("study.toml", fmt.Sprintf(rows, 30))
	must(t, s.run().Cells[1].Err)
	if now := s.read("a/learned/seed-0/request.json"); now == first || s.read("a/moved/seed-0/request.json") != now {
		t.Errorf("the prompt was %s and is %s, and the row that takes it must have that", first, now)
	}
	if s.run(); len(s.equipped) > 0 || s.read("a/moved/seed-0/earlier/1/request.json") != first {
		t.Error("it was run again, or its first run was lost")
	}
}
