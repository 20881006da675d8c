package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tipster/run"
	"tipster/study"
)

const tunedRows = `
student = "random:tiny-qwen2"
teacher = "random:tiny-qwen2"
threads = 1
steps = 1
batch_size = 2
group_size = 2
validation_rows = 2
validation_calls = 8
tip_tokens = 4
final_samples = 1
reference = "second"
[[task]]
name = "reviews"
data = "reviews.csv"
[[row]]
name = "first"
method = "sft"
steps = %d
[[row]]
name = "second"
student_from = "first"
method = "sft"
[[row]]
name = "tips"
student_from = "second"
method = "per-problem"
select = false
seeds = [0, 1]
`

func TestAStudyFollowsItsTunedStudents(t *testing.T) {
	data, out := filepath.Dir(writeFile(t, "reviews.csv", reviews())), filepath.Join(t.TempDir(), "out")
	studyOf := func(steps int, flags ...string) []string {
		return append([]string{"study", writeFile(t, "study.toml", fmt.Sprintf(tunedRows, steps)), "--data-dir", data, "--out", out}, flags...)
	}
	cell := func(row string, names ...string) string {
		return filepath.Join(append([]string{out, "reviews", row, "seed-0"}, names...)...)
	}
	tipster(t, studyOf(1, "--dry-run")...).succeeds("not run")
	tipster(t, studyOf(1)...).succeeds("Final test: reviews, 18 test rows", "the reference")
	wantPhrases(t, readFile(t, cell("tips", run.ManifestFile)), cell("second"))
	wantPhrases(t, readFile(t, filepath.Join(out, run.ReportFile)), "Final test", "Learning rate", "tuned student")

	moved := out + "-moved"
	if err := os.Rename(out, moved); err != nil {
		t.Fatal(err)
	}
	out = moved
	if again := tipster(t, studyOf(1)...).succeeds(); !strings.Contains(again.stderr, "4 finished before") || strings.Contains(again.stderr, "student: ") {
		t.Errorf("a finished study that was moved did some work:\n%s", again.stderr)
	}
	if err := os.Rename(out, strings.TrimSuffix(out, "-moved")); err != nil {
		t.Fatal(err)
	}
	out = strings.TrimSuffix(out, "-moved")

	before := readFile(t, cell("second", run.StudentAdapterFile))
	tipster(t, studyOf(3, "--row", "first")...).succeeds()
	printed := decode[studyJSON](t, tipster(t, studyOf(3, "--json", "--dry-run")...).succeeds().stdout)
	if cells := printed.Cells; cells[0].Status != study.Finished || cells[1].Status != study.NotRun || cells[3].Status != study.NotRun {
		t.Fatalf("after the first row was carried on: %+v", cells)
	}
	tipster(t, studyOf(3)...).succeeds()
	if readFile(t, cell("second", run.StudentAdapterFile)) == before || readFile(t, cell("second", "earlier", "1", run.StudentAdapterFile)) != before || !run.Has(cell("tips"), "earlier") {
		t.Error("the later rows did not start afresh, or their first runs were lost")
	}

	seen := readFile(t, cell("second", run.TrainedRowsFile))
	if err := errors.Join(os.Remove(cell("second", run.ResultFile)), os.Rename(out, moved)); err != nil {
		t.Fatal(err)
	}
	out = moved
	if tipster(t, studyOf(3)...).succeeds(); readFile(t, cell("second", run.TrainedRowsFile)) != seen {
		t.Error("a row that resumed in a moved study forgot what its student had been trained on")
	}
}

func TestRowsThatATunedStudentSawAreLeftOutOfTests(t *testing.T) {
	data, tuned := writeFile(t, "reviews.csv", reviews()), filepath.Join(t.TempDir(), "tuned")
	tipster(t, "tune", "sft", "--data", data, "--student", "random:tiny-qwen2", "--steps", "4", "--set", "batch_size=4", "--set", "split_seed=1", "--threads", "1", "--out", tuned).succeeds()
	page := readFile(t, filepath.Join(tuned, run.ReportFile))
	wantPhrases(t, page, "Starting student", "Tuned student", "loss.svg", "learning-rate.svg", ">Before<", ">After<")
	for _, absent := range []string{"earned prompt", `id="prompt"`, "Finalists", "frontier", "leave out"} {
		if strings.Contains(page, absent) {
			t.Errorf("the report of a tune run has %q", absent)
		}
	}

	alone, said := evalJSON(t, "--data", data, "--student", tuned)
	wantPhrases(t, said, "rows are left out")
	_, said = evalJSON(t, "--data", data, "--student", "random:tiny-qwen2", "--run", tuned)
	wantPhrases(t, said, "random:tiny-qwen2 is not scored")
	both, _ := evalJSON(t, "--data", data, "--student", "random:tiny-qwen2", "--prompt", alone.Results[0].Prompt, "--run", tuned)
	if both.Results[1].GainCI[1] == 0 {
		t.Errorf("a tune run was taken for its prompt alone: %+v", both.Results)
	}
	printed := decode[studyJSON](t, tipster(t, "study", writeFile(t, "study.toml", fmt.Sprintf(tunedRows, 1)), "--data-dir", filepath.Dir(data),
		"--out", filepath.Join(t.TempDir(), "out"), "--row", "second", "--use", "second="+tuned, "--json").succeeds().stdout)
	if final := printed.Table.Finals[0]; len(printed.Cells) != 1 || final.Rows != alone.Results[0].N || final.LeftOut != 18-final.Rows || final.Lines[0].Score != alone.Results[0].Score {
		t.Errorf("the study gave %+v, and eval %+v", final, alone.Results)
	}
}

func TestAStudyDistillsARowsPrompt(t *testing.T) {
	const rows = twoRows + "[[row]]\nname = 'distilled'\nfrom = 'given'\nmethod = 'distill'\nseeds = [0]\nrank_labels = true\nsteps = 1\n"
	command, out := quickStudy(t, rows)
	tipster(t, append(command, "--row", "distilled", "--steps", "1", "--threads", "1")...).succeeds()
	wantPhrases(t, readFile(t, filepath.Join(out, "reviews", "distilled", "seed-0", run.ManifestFile)), "'distill'", filepath.Join("given", "seed-0", run.RequestFile))
	command, _ = quickStudy(t, rows+"[[row]]\nname = 'odd'\nfrom = 'distilled'")
	tipster(t, command...).fails("learns no prompt", "student_from")
}
