package teach

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"tipster/internal/lmtest"
	"tipster/run"
	"tipster/run/runtest"
)

// The samples are never rewritten: they stand for the runs that users already have.
func TestAStoredRunOfAutoResumesWithTheStepsThatItBeganWith(t *testing.T) {
	text := newSimplifying(t, 60, 6)
	replayStored(t, text, text.student, "testdata/format3-auto-text")

	labels, student := newAuto(t)
	labels.Task = lmtest.Task(t, 60, 6, 6)
	replayStored(t, labels, &student.Student, "testdata/format3-auto-labels")

	spellings := newStubborn(t)
	spellings.Task = lmtest.Task(t, 40, 60, 6)
	replayStored(t, spellings, &spellings.Student.(stubborn).Student, "testdata/format3-auto-spellings")
}

func replayStored(t *testing.T, s *scene, student *lmtest.Student, sample string) {
	t.Helper()
	must(t, errors.Join(s.LoadFile(sample+"/run.toml"), os.CopyFS(s.Out, os.DirFS(sample)), os.Remove(filepath.Join(s.Out, run.ResultFile))))
	s.run(t)
	const rollouts = "rollouts/train.jsonl.zst"
	if runtest.Contents(t, s.Out)[rollouts] != runtest.Contents(t, sample)[rollouts] || len(student.Batches) > 0 {
		t.Errorf("%s: it took other steps, or asked the student %d more times", sample, len(student.Batches))
	}
}
