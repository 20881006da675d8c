package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// storedRuns copies the sample run under each name, and moves to their folder.
func storedRuns(t *testing.T, names ...string) {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS("../../teach/testdata/format1")); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
}

func TestReportChoosesItsFile(t *testing.T) {
	storedRuns(t, "study/a", "study/b")
	for args, want := range map[string][2]string{
		"study/a":                     {"study/a/report.html", "Tip 17"},
		"study":                       {"study/report.html", "2 runs compared"},
		"study/a study/b":             {"comparison.html", "2 runs compared"},
		"study/b --out new/page.html": {"new/page.html", "Tip 17"},
	} {
		for range 2 {
			tipster(t, strings.Fields("report "+args)...).succeeds(want[0] + "\n")
			wantPhrases(t, readFile(t, want[0]), want[1])
		}
	}
}

func TestReportWritesFiguresAndMarksAnUnfinishedRun(t *testing.T) {
	storedRuns(t, "a")
	if err := os.Remove("a/result.json"); err != nil {
		t.Fatal(err)
	}
	got := tipster(t, "report", "a", "--figures", "figures", "--json").succeeds()
	wantPhrases(t, got.stderr, "a is unfinished")
	written := decode[reportJSON](t, got.stdout)
	wantPhrases(t, strings.Join(written.Figures, " "), "figures/kl.svg", "figures/kl.csv")
	wantPhrases(t, readFile(t, "figures/entropy.csv"), "series,step,nats\nentropy,1,0.693")
	wantPhrases(t, readFile(t, written.Report), "This run is unfinished")
}

func TestReportRefuses(t *testing.T) {
	storedRuns(t, "a")
	tipster(t, "report").fails("report needs RUN")
	tipster(t, "report", "a", "a/splits").fails("a/splits holds no run")
	tipster(t, "report", "a", "--out", "a/prompt.txt").fails("a/prompt.txt was not written by")
	wantPhrases(t, readFile(t, "a/prompt.txt"), "Tip 17")
}

func TestAReportThatFailsAfterARunOnlySaysSo(t *testing.T) {
	storedRuns(t, "a", "b")
	if err := os.WriteFile("b/report.html", []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	con := console{stderr: newDisplay(&stderr)}
	if first, second := con.writeReport(t.Context(), "a"), con.writeReport(t.Context(), "b"); first != "a/report.html" || second != "" {
		t.Errorf("got %q and %q", first, second)
	}
	wantPhrases(t, stderr.String(), "no report was written", "b/report.html")
	wantPhrases(t, readFile(t, "b/report.html"), "mine")
}
