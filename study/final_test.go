package study

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"tipster/internal/lmtest"
	"tipster/lm"
	"tipster/report"
	"tipster/teach"
)

const finalRows = `temperature = 1.0
final_samples = 4
[[task]]
name = "a"
data = "a.csv"
[[row]]
name = "kept"
method = "fixed"
prompt = "x"
base_prompt = "x"
` + tipRow + `base_prompt = "x"
published = { "pass@1" = 0.6 }
`

const testRowsOfA = 180

func (s *scene) calls() (calls int) {
	for _, student := range s.students {
		calls += len(student.Requests)
	}
	return calls
}

func TestAFinalTestPaysOnceForEachPrompt(t *testing.T) {
	s := newScene(t, finalRows)
	plan := s.run()
	own := plan.Cells[0].Result.Rollouts + plan.Cells[1].Result.Rollouts
	if calls := s.calls() - own; calls != 2*testRowsOfA*4 {
		t.Errorf("the final test made %d calls, want those of the base prompt and the tip", calls)
	}
	final := plan.Finals()[0]
	base, kept, tip := final.Lines[0], final.Lines[1], final.Lines[2]
	if base.Gain != nil || kept.Gain.CI[1] != 0 || kept.Score != base.Score || math.Abs(tip.Gain.Score-(tip.Score-base.Score)) > 1e-12 {
		t.Errorf("got %+v, %+v and %+v", base.Standing, kept.Standing, tip.Standing)
	}
	if !tip.CI.Contains(0.95) || !tip.Gain.CI.Contains(0.45) || math.Abs(base.PassAt[4]-(1-1.0/16)) > 0.05 {
		t.Errorf("got %+v and %v", tip.Standing, base.PassAt)
	}
	wantPhrases(t, s.read(MarkdownFile), "a, 180 test rows x 4 samples", "0 (the same prompt)", fmt.Sprintf("| tip | %.3f / 0.600 |", tip.Score))

	if again := s.run(); len(s.equipped) > 0 || !reflect.DeepEqual(again.Finals(), plan.Finals()) {
		t.Errorf("the second time loaded %d students, or gave other results", len(s.equipped))
	}
	s.options.FinalSamples = new(5)
	if s.checked().Cells[1].Status() != NotTested {
		t.Error("a cell with too few samples counts as tested")
	}
	if s.run(); s.calls() != 2*testRowsOfA {
		t.Errorf("one more sample took %d calls", s.calls())
	}
	page, err := report.Write(t.Context(), s.options.Out)
	must(t, err)
	wantPhrases(t, s.read(filepath.Base(page)), "Final test: a, test", "x 5 samples", "final-1-pass-at-k-1.svg", "Ours / published")
}

// failing ends a test at its second stretch.
type failing struct {
	*lmtest.Student
	calls *int
}

func (f failing) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	if *f.calls++; *f.calls == 2 {
		return nil, errors.New("the server went away")
	}
	return f.Student.Generate(ctx, requests)
}

func TestAFinalTestGoesOnWhereItStopped(t *testing.T) {
	want := newScene(t, finalRows).run().Finals()
	s := newScene(t, finalRows)
	s.options.FinalSamples = new(0)
	s.run()
	s.options.FinalSamples = nil
	plan, calls := s.checked(), 0
	must(t, plan.Run(t.Context(), Runner{Equip: func(ctx context.Context, config *teach.Config) error {
		err := s.equip(ctx, config)
		config.Student = failing{s.students[len(s.students)-1], &calls}
		return err
	}}))
	wantPhrases(t, s.read(MarkdownFile), "kept (failed)", "in the final test: the server went away")

	paths, err := filepath.Glob(filepath.Join(s.options.Out, RepliesFolder, "*"))
	must(t, err)
	for _, path := range paths { // as a kill would leave them
		text, err := os.ReadFile(path)
		must(t, errors.Join(err, os.WriteFile(path, text[:len(text)-5], 0o600)))
	}
	if got := s.run().Finals(); !reflect.DeepEqual(got, want) || s.calls() != testRowsOfA*4-fewestStretchCalls+2 {
		t.Errorf("after %d calls, got %+v, want %+v", s.calls(), got, want)
	}
	must(t, os.WriteFile(paths[0], []byte("{\"row\": -1}\n"), 0o600))
	_, err = s.check()
	wantPhrases(t, fmt.Sprint(err), paths[0], "line 1 is damaged")
}

func TestAFinalTestAveragesSeeds(t *testing.T) {
	s := newScene(t, strings.Replace(finalRows, "final_samples", "reference = 'kept'\nfinal_samples", 1)+
		"[[row]]\nname = 'drawn'\nmethod = 'random-shot'\nshots = 1\nselect = false\nsteps = 0\nseeds = [0, 1]")
	plan := s.run()
	final := plan.Finals()[0]
	var score, passAt4 float64
	for _, c := range plan.Cells[2:] {
		sheet := c.entrant.replies[0].sheet(4)
		score, passAt4 = score+sheet.Value(c.Config.Task.Metric)/2, passAt4+sheet.PassAt()[4]/2
	}
	line := final.Lines[2]
	if len(final.Lines) != 3 || line.Seeds != 2 || math.Abs(line.Score-score)+math.Abs(line.PassAt[4]-passAt4)+math.Abs(line.Gain.Score-score+final.Lines[0].Score) > 1e-9 {
		t.Errorf("got %+v, %+v; want %v and %v", line, line.Standing, score, passAt4)
	}
}

func TestARowTakesAGivenStudent(t *testing.T) {
	s := newScene(t, twoTasks+"[[row]]\nname = 'first'\nstudent = 'broken'\n[[row]]\nname = 'k=1'\nstudent_from = 'first'\ntasks = 'a'\n"+
		tipRow+"student_from = 'k=1'\nseeds = [0, 1]")
	s.options.Rows = []string{"tip"}
	wantPhrases(t, fmt.Sprint(s.run().Cells[2].Err), `needs the student of the row "k=1"`)

	var kept [][]string
	s.options.Use, s.keep = []string{"k=1=weak"}, func(models []string) { kept = append(kept, models) }
	cells := s.run().Cells
	if fmt.Sprint(cells) != "[k=1 on a, seed 0 tip on a, seed 0 tip on a, seed 1]" || fmt.Sprint(kept) != "[[weak] [weak] [weak]]" || cells[2].gained() {
		t.Fatalf("got %v, keeping %v", cells, kept)
	}
	s.options.Use = []string{"k=1=strong"}
	_, err := s.check()
	wantPhrases(t, fmt.Sprint(err), "different run", "strong")
	s.options.Use = []string{"k=2=weak"}
	_, err = s.check()
	wantPhrases(t, fmt.Sprint(err), "ROW=MODEL", `"k=1"`)
}
func TestAFinalTestIsGivenByGroup(t *testing.T) {
	s := newScene(t, strings.Replace(finalRows, `data = "a.csv"`, "data = 'g.csv'\ngroup = 'kind'", 1))
	var rows strings.Builder
	for i := range 300 {
		fmt.Fprintf(&rows, "g %[1]d yes,yes,k%[2]d\ng %[1]d no,no,k%[2]d\n", i, min(i%3, 1))
	}
	s.write("g.csv", "text,label,kind\n"+rows.String())
	plan := s.run()
	final, tip := plan.Finals()[0], plan.Cells[1].entrant.replies[0]
	for at, g := range final.Groups {
		var right, replies float64
		for i, row := range tip.rows {
			for _, outcome := range tip.outcomes[i] {
				if row.Group == g.Name {
					right, replies = right+outcome.Score, replies+1
				}
			}
		}
		got, base := final.Lines[2].Groups[at], final.Lines[0].Groups[at]
		if replies != float64(4*g.Rows) || math.Abs(got.Score-right/replies)+math.Abs(got.Gain.Score-got.Score+base.Score) > 1e-9 {
			t.Errorf("%+v: got %+v, want %v of %v", g, got, right, replies)
		}
	}
	wantPhrases(t, s.read(MarkdownFile), "### By group", "| row | k1 (")
}
