package teach

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tipster/internal/lmtest"
	"tipster/internal/property"
	"tipster/lm"
	"tipster/run"
	"tipster/run/runtest"
	"tipster/task"
)

// interrupt runs the scene until it reports a moment that is due.
func (s *scene) interrupt(t testing.TB, due func(Progress) bool) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config := s.Config
	config.Progress = func(p Progress) {
		if !p.Resuming && due(p) {
			cancel()
		}
	}
	if _, err := Run(ctx, config); err != nil && !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func afterStep(step int) func(Progress) bool { return func(p Progress) bool { return p.Step == step } }

func (s *scene) calls() int { return len(slices.Concat(s.student.Batches...)) }

func TestEveryMethodResumesFromEveryMomentAndRepeatsNoCall(t *testing.T) {
	eachMethod(t, func(t *testing.T, newRun func(...string) *scene) {
		for _, limit := range []string{"steps=3", "budget=300calls", "budget=35s"} {
			small := func() *scene {
				s := newRun(limit, "updates=2", "group_size=4", "batch_size=4", "finalists=4")
				s.Task, s.student.PerCall = lmtest.Task(t, 30, 20, 20), 100*time.Millisecond
				return s
			}
			whole, broken := small(), small()
			whole.run(t)
			for attempts := 0; !run.Has(broken.Out, run.ResultFile); attempts++ {
				if attempts > 1000 {
					t.Fatal("the run gets no further")
				}
				before := broken.calls()
				broken.interrupt(t, func(Progress) bool { return broken.calls() > before })
			}
			if runtest.Want(t, broken.Out, runtest.Contents(t, whole.Out)); broken.calls() != whole.calls() {
				t.Errorf("%s: %d calls, against %d", limit, broken.calls(), whole.calls())
			}
		}
	})
}

func TestADamagedCheckpointOrLogChangesNothing(t *testing.T) {
	small := func(t *testing.T) *scene {
		s := newScene(t, "steps=6", "group_size=4", "batch_size=4", "finalists=2")
		s.Task, s.teacher.PerStep = lmtest.Task(t, 20, 10, 10), 10*time.Second
		return s
	}
	whole, begun := small(t), small(t)
	whole.run(t)
	begun.interrupt(t, afterStep(5))
	want := runtest.Contents(t, whole.Out)
	property.Check(t, func(r *rapid.T) {
		s := small(t)
		must(t, os.CopyFS(s.Out, os.DirFS(begun.Out)))
		name := rapid.SampledFrom([]string{run.JournalFile, run.SnapshotFile, run.EventsFile, "rollouts/train.jsonl.zst"}).Draw(r, "file")
		content, err := os.ReadFile(filepath.Join(s.Out, name))
		must(t, err)
		at := len(content) - rapid.IntRange(1, len(content)).Draw(r, "from the end")
		content = slices.Concat(content[:at], rapid.SampledFrom([][]byte{nil, make([]byte, 4096), append([]byte{^content[at]}, content[at+1:]...)}).Draw(r, "then"))
		must(t, os.WriteFile(filepath.Join(s.Out, name), content, 0o666))
		s.run(t)
		runtest.Want(t, s.Out, want)
	})
}

func TestASnapshotSparesTheUpdatesBeforeIt(t *testing.T) {
	s := newScene(t, "steps=10")
	s.interrupt(t, afterStep(9))
	s.teacher.Steps = 0
	if s.run(t); s.teacher.Steps > 2 {
		t.Errorf("the teacher took %d steps to resume and finish", s.teacher.Steps)
	}
}

func TestAnInterruptedRunLeavesItsBestSoFar(t *testing.T) {
	eachMethod(t, func(t *testing.T, newRun func(...string) *scene) {
		s := newRun("steps=30")
		s.interrupt(t, func(p Progress) bool { return p.Step == 29 || p.Phase == Selecting })
		if score := s.rescore(t, 300); run.Has(s.Out, run.ResultFile) || score < 0.6 {
			t.Errorf("the policy so far scores %v", score)
		}
	})
}

func TestMoreStepsCarryAFinishedRunOn(t *testing.T) {
	eachMethod(t, func(t *testing.T, newRun func(...string) *scene) {
		whole, raised := newRun("steps=5"), newRun("steps=2")
		whole.run(t)
		raised.run(t)
		first := runtest.Contents(t, raised.Out)
		raised.Steps = new(5)
		raised.interrupt(t, afterStep(3))
		raised.run(t)
		if !raised.method().Mixes { // which plans its steps by how many there are
			runtest.Want(t, raised.Out, runtest.Contents(t, whole.Out))
		}
		runtest.Want(t, filepath.Join(raised.Out, "earlier", "1"), first)

		raised.Steps = new(2)
		_, err := Run(t.Context(), raised.Config)
		wantError(t, err, "steps was 5 and is now 2", filepath.Join("earlier", "1"))
	})
}

func TestALargerBudgetCountsWhatWasSpentAndKeepsTheSizes(t *testing.T) {
	s := newScene(t, "budget=18s", "learning_rate=0")
	first := s.run(t)
	wantNote(t, first, "To fit the budget")
	s.Budget = "5m"
	r := s.run(t)
	if spent := s.clock.Passed.Seconds() - 4*float64(first.Steps); spent < 270 || spent > 315 || r.Steps <= first.Steps || !slices.Contains(r.Notes, first.Notes[0]) {
		t.Errorf("after %.0f s in all: %+v", spent, r)
	}

	s.Budget = "9000calls"
	_, err := Run(t.Context(), s.Config)
	wantError(t, err, `budget was "5m" and is now "9000calls"`)
}

func TestARunThatTakesOtherStepsIsLeftAsItWas(t *testing.T) {
	s := newScene(t, "method=ape", "steps=4")
	s.interrupt(t, afterStep(2))
	before := runtest.Contents(t, s.Out)
	s.Task.Labels = nil // the batches are now dealt in another order
	_, err := Run(t.Context(), s.Config)
	wantError(t, err, "cannot be resumed")
	runtest.Want(t, s.Out, before)
}

func TestAFailedModelLosesNoStep(t *testing.T) {
	whole, s := newScene(t, "steps=4"), newScene(t, "steps=4")
	whole.run(t)
	working := s.Student
	s.Progress = func(p Progress) {
		if p.Step == 2 {
			s.student.Context = 1
		}
	}
	s.Student = failing{s.student}
	_, err := Run(t.Context(), s.Config)
	wantError(t, err, "the server is down")
	s.Student, s.Progress, s.student.Context = working, nil, 0
	s.run(t)
	runtest.Want(t, s.Out, runtest.Contents(t, whole.Out))
}

// The samples are never rewritten: they stand for the runs that users already have.
func TestStoredRunsOfFormat2OpenAndResume(t *testing.T) {
	for _, name := range []string{"freeform", "reflect"} {
		s := newScene(t)
		s.Task = lmtest.Task(t, 4, 6, 6)
		sample := "testdata/format2-" + name
		must(t, errors.Join(s.LoadFile(sample+"/run.toml"), os.CopyFS(s.Out, os.DirFS(sample))))
		if r := s.run(t); !r.Stored || r.Steps != 2 {
			t.Errorf("%s: %+v", name, r)
		}
		s.Steps = new(3)
		if r := s.run(t); r.Steps != 3 || !bytes.HasPrefix([]byte(runtest.Contents(t, s.Out)["rollouts/train.jsonl.zst"]), []byte(runtest.Contents(t, sample)["rollouts/train.jsonl.zst"])) {
			t.Errorf("%s, carried on: %+v", name, r)
		}
	}
}

func TestAnUnfinishedRunOfFormat1IsKept(t *testing.T) {
	s := newScene(t)
	s.Task, s.Hashes = lmtest.Task(t, 4, 6, 6), nil
	must(t, errors.Join(s.LoadFile("testdata/format1/run.toml"), os.CopyFS(s.Out, os.DirFS("testdata/format1"))))
	s.Steps = new(3)
	_, err := Run(t.Context(), s.Config)
	wantError(t, err, "no checkpoint")

	must(t, os.Remove(filepath.Join(s.Out, run.ResultFile)))
	wantNote(t, s.run(t), "unfinished-1")
	if readFile(t, s.Out, "unfinished-1/prompts.jsonl") != readFile(t, "testdata/format1", "prompts.jsonl") {
		t.Error("its candidates were lost")
	}
}

// failing is a student whose server goes down once it is given a context.
type failing struct{ *lmtest.Student }

func (f failing) Score(ctx context.Context, questions []lm.Question, temperature float64) ([][]float64, error) {
	if f.Context > 0 {
		return nil, errors.New("the server is down")
	}
	return f.Student.Score(ctx, questions, temperature)
}

func TestAStoredRunOfFormat3OpensWithItsLayout(t *testing.T) {
	learned, err := LoadPolicy("testdata/format3-auto")
	must(t, err)
	request := (&task.Task{}).Input(learned.Policy.(task.Prompt), "row").Messages
	if len(request) < 3 || request[len(request)-1].Content != lmtest.BasePrompt+"\n\nText: \"row\"" || learned.Provisional {
		t.Errorf("%+v", request)
	}
}
