package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tipster/study"
)

const twoRows = `
student = "random:tiny-qwen2"
validation_calls = 8
[[task]]
name = "reviews"
data = "reviews.csv"
[[row]]
name = "given"
method = "fixed"
prompt = "Say good, or bad."
select = false
seeds = [0, 1]
[[row]]
name = "moved"
from = "given"
rank_labels = true
`

func quickStudy(t *testing.T, text string) (command []string, out string) {
	out = filepath.Join(t.TempDir(), "out")
	return []string{"study", writeFile(t, "study.toml", text), "--out", out, "--steps", "0",
		"--data-dir", filepath.Dir(writeFile(t, "reviews.csv", reviews()))}, out
}

func TestStudy(t *testing.T) {
	command, out := quickStudy(t, twoRows)
	command = append(command, "--student", tiny)
	dry := tipster(t, append(command, "--dry-run")...).succeeds("moved", "not run", filepath.Join(out, "reviews", "given", "seed-1"))
	if _, err := os.Stat(out); err == nil || strings.Contains(dry.stderr, "student:") {
		t.Errorf("a dry run wrote something or loaded a model:\n%s", dry.stderr)
	}

	first := tipster(t, command...).succeeds("reviews accuracy", "base prompt", "given", "moved", "±")
	if strings.Count(first.stderr, "student: ") != 1 || !strings.Contains(first.stderr, "student: "+tiny) {
		t.Errorf("want the student of the command line, loaded once:\n%s", first.stderr)
	}
	wantPhrases(t, readFile(t, filepath.Join(out, study.MarkdownFile)), "| moved |")

	again := tipster(t, append(command, "--json")...).succeeds()
	printed := decode[studyJSON](t, again.stdout)
	if len(printed.Cells) != 4 || printed.Cells[3].Result.Prompt != "Say good, or bad." || strings.Contains(again.stderr, "student:") {
		t.Errorf("a finished study printed %s\nand said %s", again.stdout, again.stderr)
	}
	tipster(t, append(command, "--set", "test_rows=3")...).fails("different run", "test_rows")
	tipster(t, append(command, "--set", "test_row=3")...).fails("--set test_row=3", "test_rows")
	tipster(t, append(command, "--row", "none")...).fails(`"none"`, `"given"`)
	tipster(t, command[:2]...).fails("--out")
}

func TestStudyGoesOnPastAFailedCell(t *testing.T) {
	command, _ := quickStudy(t, twoRows+"[[row]]\nname = 'odd'\nfrom = 'given'\nstudent = 'random:nothing'\n[[row]]\nname = 'last'\nfrom = 'given'")
	got := tipster(t, append(command, "--row", "odd", "--row", "last", "--set", "seed=0")...)
	if got.status != Failed {
		t.Errorf("status %d, want 1", got.status)
	}
	wantPhrases(t, got.stdout, "failed", "Failed: odd on reviews, seed 0", "nothing")
	wantPhrases(t, got.stderr, "cell 3 of 3: 0.", "1 of 3 cells failed")
}

func TestStudyFindsAMissingModelFileFirst(t *testing.T) {
	command, out := quickStudy(t, twoRows+"student = 'gone.gguf'")
	tipster(t, command...).fails(`"moved"`, "gone.gguf")
	if _, err := os.Stat(out); err == nil {
		t.Error("a cell was run")
	}
}
