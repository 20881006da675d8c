package teach

import (
	"os"
	"path/filepath"
	"testing"

	"tipster/run"
	"tipster/run/runtest"
)

func TestARaiseThatWouldOnlyShrinkTheTestIsRefused(t *testing.T) {
	s := newScene(t, "budget=60s")
	first := s.run(t)
	before, journal := runtest.Contents(t, s.Out), readFile(t, s.Out, run.JournalFile)
	s.Budget = "62s"
	_, err := Run(t.Context(), s.Config)
	wantError(t, err, "is unchanged", "no time to train", "give more than 1m")
	if runtest.Want(t, s.Out, before); readFile(t, s.Out, run.JournalFile) != journal {
		t.Error("the journal was cut")
	}
	s.Budget = "2m"
	if r := s.run(t); r.Steps <= first.Steps || r.N < first.N {
		t.Errorf("%+v became %+v", first, r)
	}
}

func TestAKillJustAfterTheCopyKeepsTheFinishedRunOnce(t *testing.T) {
	s := newScene(t, "steps=1")
	s.run(t)
	copied := t.TempDir()
	must(t, os.CopyFS(filepath.Join(copied, "1"), os.DirFS(s.Out)))
	must(t, os.CopyFS(filepath.Join(s.Out, "earlier"), os.DirFS(copied)))
	s.Steps = new(2)
	if s.run(t); len(run.Earlier(s.Out)) != 1 {
		t.Errorf("kept: %v", run.Earlier(s.Out))
	}
}

func TestADamagedResultIsWrittenAgainWithNoCall(t *testing.T) {
	s := newScene(t, "steps=1")
	s.run(t)
	want, calls, path := runtest.Contents(t, s.Out), s.calls(), filepath.Join(s.Out, run.ResultFile)
	must(t, os.Truncate(path, 20))
	_, err := Run(t.Context(), s.Config)
	wantError(t, err, "damaged", "remove it")
	must(t, os.Remove(path))
	s.run(t)
	if runtest.Want(t, s.Out, want); s.calls() != calls {
		t.Errorf("%d calls became %d", calls, s.calls())
	}
}
