package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tipster/run"
)

func TestThePromptOfAnUnfinishedRunIsCalledProvisional(t *testing.T) {
	folder, data := taught(t, "--method", "fixed", "--prompt", "Say it."), writeFile(t, "reviews.csv", reviews())
	request := filepath.Join(folder, run.RequestFile)
	for _, unfinished := range []bool{false, true} {
		for _, command := range [][]string{
			{"apply", folder, "--data", writeFile(t, "new.csv", threeInputs), "--set", "max_tokens=1"},
			{"eval", "--run", folder, "--limit", "2"},
			{"eval", "--data", data, "--student", tiny, "--prompt-file", filepath.Join(folder, run.PromptFile), "--limit", "2", "--json"},
			quickLesson(data, "--method", "fixed", "--prompt-file", request, "--out", t.TempDir()),
		} {
			if got := tipster(t, command...).succeeds(); strings.Contains(got.stdout+got.stderr, "is provisional") != unfinished {
				t.Errorf("%v, unfinished %v:\n%s%s", command, unfinished, got.stderr, got.stdout)
			}
		}
		_ = os.Remove(filepath.Join(folder, run.ResultFile))
	}
}

func TestTheSmallerBudgetAgainFindsItsResult(t *testing.T) {
	t.Chdir(t.TempDir())
	data, earlier := writeFile(t, "reviews.csv", reviews()), filepath.Join("earlier", "1")
	tipster(t, quickLesson(data)...).succeeds()
	wantPhrases(t, tipster(t, quickLesson(data, "--steps", "2")...).succeeds().stderr, "is kept in", earlier)
	wantPhrases(t, tipster(t, quickLesson(data)...).succeeds().stderr, earlier+" is finished")
	folders, err := filepath.Glob("runs/*")
	if err != nil || len(folders) != 1 {
		t.Fatalf("runs/ holds %v (%v)", folders, err)
	}
	tipster(t, quickLesson(data, "--out", folders[0])...).fails("steps was 2 and is now 1", filepath.Join(folders[0], earlier))
}
