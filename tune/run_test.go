//go:build cgo

package tune_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tipster/eval"
	"tipster/internal/lmtest"
	"tipster/lm"
	"tipster/run"
	"tipster/run/runtest"
	"tipster/task"
	"tipster/teach"
)

func (s *scene) interrupt(t *testing.T, due func(teach.Progress) bool) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config := s.Config
	config.Progress = func(p teach.Progress) {
		if !p.Resuming && due(p) {
			cancel()
		}
	}
	if _, err := teach.Run(ctx, config); !errors.Is(err, context.Canceled) {
		t.Fatalf("the run ended with %v", err)
	}
}

func TestEveryMethodResumesToTheSameBytes(t *testing.T) {
	for _, choices := range [][]string{{"method=sft"}, {"method=ipo"}, {"method=rloo"}, {"method=distill", "prompt=Think.", "temperature=1"}} {
		t.Run(choices[0], func(t *testing.T) {
			s := newScene(t, append(choices, "steps=12", "batch_size=4", "samples=3", "validation_rows=2")...)
			s.student.finishes = true
			s.run(t)
			want := runtest.Contents(t, s.Out)
			must(t, os.RemoveAll(s.Out))
			for _, step := range []int{2, 11} {
				s.interrupt(t, func(p teach.Progress) bool { return p.Step == step })
				learned, err := teach.LoadPolicy(s.Out)
				if must(t, err); !learned.Provisional || learned.Settings.Student != s.Out {
					t.Errorf("after step %d the run is %+v", step, learned)
				}
			}
			s.interrupt(t, func(p teach.Progress) bool { return p.Phase == teach.Testing })
			s.run(t)
			runtest.Want(t, s.Out, want)
		})
	}
}

func TestMoreStepsKeepTheRatesOfTheFirstOnes(t *testing.T) {
	s := newScene(t, "method=sft", "steps=4")
	first, before := s.run(t), s.steps(t)
	s.Steps = new(8)
	second, after := s.run(t), s.steps(t)
	if len(after) != 8 || after[3].Rate != before[3].Rate || after[3].Loss != before[3].Loss || *second.Training.Loss >= *first.Training.Loss {
		t.Errorf("%+v became %+v", before, after)
	}
	if !run.Has(run.Earlier(s.Out)[0], run.StudentAdapterFile) {
		t.Error("the first adapter is lost")
	}
}

func TestMoreStepsTrainOnWhatWasCollectedAtFirst(t *testing.T) {
	for _, choices := range [][]string{{"method=ipo"}, {"method=distill", "prompt=Think.", "temperature=1"}} {
		s := newScene(t, append(choices, "steps=1", "batch_size=2", "samples=3")...)
		s.student.finishes = true
		s.run(t)
		s.Steps = new(12)
		if result := s.run(t); result.Steps != 12 {
			t.Errorf("%s took %d steps", choices[0], result.Steps)
		}
	}
}

func TestTheRateRisesAndFallsToZeroWithinATimeBudget(t *testing.T) {
	s, clock := newScene(t, "method=sft", "budget=60s", "epochs=1000", "patience=1000", "batch_size=2", "warmup_share=0.1"), &lmtest.Clock{}
	s.Now, s.student.accumulate = clock.Now, func([]lm.Sequence) { clock.Passed += time.Second }
	result := s.run(t)
	var rates []float64
	for _, step := range s.steps(t) {
		rates = append(rates, step.Rate/s.LearningRate)
	}
	peak := slices.Index(rates, slices.Max(rates))
	if result.Steps < 55 || result.Seconds > 60 || peak < 4 || peak > 7 || rates[0] <= 0 || rates[0] > 0.2 || rates[len(rates)-1] > 0.02 || !slices.IsSorted(rates[:peak]) {
		t.Errorf("%v s had the rates %.2f", result.Seconds, rates)
	}
}

func TestOverfittingEndsTrainingAndTheBestCheckpointIsKept(t *testing.T) {
	s := newScene(t, "method=sft", "budget=10m", "epochs=100", "learning_rate=0.01")
	train := rows("train", 16)
	for i := range train {
		train[i].Target = "ac"
	}
	s.useTask(t, train, evenLength)
	result := s.run(t)
	wantNote(t, result, "the validation loss had not fallen")
	for _, step := range s.steps(t) {
		if best := result.Training; step.Validation != nil && (*step.Validation < *best.Loss || (*step.Validation == *best.Loss) != (step.Step == best.Checkpoint)) {
			t.Errorf("step %d had the loss %v, and step %d is kept with %v", step.Step, *step.Validation, best.Checkpoint, *best.Loss)
		}
	}
	tuned, err := s.student.OpenTuned(t.Context(), filepath.Join(s.Out, run.StudentAdapterFile))
	must(t, err)
	defer tuned.Close()
	if loss := s.meanLoss(t, tuned, s.Task.Validation[:4]); result.Training.Checkpoint >= result.Steps || loss > *result.Training.Loss+1e-3 || loss < *result.Training.Loss/1.02 {
		t.Errorf("the adapter has the loss %v, and the result is %+v", loss, result.Training)
	}
}

func TestABudgetThatEndsAtACheckpointLosesNoTraining(t *testing.T) {
	s := newScene(t, "method=sft", "steps=40", "batch_size=4")
	s.student.measure = func(batch []lm.Sequence) error {
		if len(batch) > 1 { // the validation loss, which a checkpoint follows
			return nil
		}
		s.student.measure = nil
		return eval.ErrSpent
	}
	if result := s.run(t); result.Steps >= 40 || result.Training.Checkpoint != result.Steps {
		t.Errorf("after %d steps, that of %d is kept", result.Steps, result.Training.Checkpoint)
	}
}

func TestANonFiniteLossLeavesTheLastGoodCheckpoint(t *testing.T) {
	for _, method := range []string{"sft", "rloo"} {
		s, updates, good := newScene(t, "method="+method, "steps=20", "samples=4"), 0, ""
		s.student.accumulate = func(batch []lm.Sequence) {
			if updates++; updates == 10 {
				good, batch[0].Weights[0].Logprob = s.read(t, run.StudentAdapterFile), 1e39
			}
		}
		s.fails(t, "at step 10 the loss or its gradient is not finite", "The last good checkpoint, of step", "lower learning_rate")
		if s.read(t, run.StudentAdapterFile) != good {
			t.Errorf("the checkpoint of %s changed", method)
		}
		s.useStudent(t, s.Out)
	}
}

func TestAnAdapterThatIsWorseThanNoneIsCalledSo(t *testing.T) {
	s := newScene(t, "method=sft", "steps=12", "learning_rate=0.01")
	s.useTask(t, rows("train", 40), func(reply string) float64 { return float64(1 - min(1, strings.Count(reply, "ab"))) })
	wantNote(t, s.run(t), "On 4 validation rows the tuned student scored lower")
}

func TestNothingToLearnFromIsExplained(t *testing.T) {
	for score, want := range map[float64]string{1: "no loser", 0: "no winner", 0.5: "no winner and no loser"} {
		alike := func(string) float64 { return score }
		s := newScene(t, "method=ipo", "steps=2", "samples=2")
		s.useTask(t, rows("train", 8), alike)
		if s.fails(t, "there are no pairs", want); run.Has(s.Out, run.ManifestFile) {
			t.Error("the failed run stands in the way of another")
		}
		s = newScene(t, "method=rloo", "steps=2", "samples=2")
		s.useTask(t, rows("train", 8), alike)
		if result := s.run(t); result.Steps != 2 || result.Training.Tokens != 0 {
			t.Errorf("got %+v", result)
		} else {
			wantNote(t, result, want)
		}
	}
	newScene(t, "method=distill", "steps=2", "prompt=Think.").fails(t, "no traces", "none of 40 replies")
	newScene(t, "method=distill", "steps=2").fails(t, "distill needs the prompt")
	newScene(t, "method=sft", "traces=reasoning").fails(t, "no traces", "reasoning=COLUMN")
	newScene(t, "method=sft", "prompt=Think.").fails(t, "only distill")
	newScene(t, "method=rloo", "samples=1").fails(t, "at least 2")
	newScene(t, "method=sft", "budget=20calls").fails(t, "too small", "give at least")

	s := newScene(t, "method=sft")
	s.useTask(t, []task.Row{{Input: "a"}, {Input: "b"}}, evenLength)
	s.fails(t, "no traces", "tipster tune rloo")
}

func TestWorkedSolutionsAreTheTracesWhereThereAreAny(t *testing.T) {
	s, train := newScene(t, "method=sft", "budget=10m", "epochs=1"), rows("train", 40)
	for i := range 30 {
		train[i].Reasoning = fmt.Sprint("so ", i, " ", train[i].Target)
	}
	s.useTask(t, train, func(string) float64 { return 1 })
	result := s.run(t)
	wantNote(t, result, "had no reply to train on")
	// Validation has no worked solutions, so up to 4 training rows give the loss.
	if got := result.Training; got.Sequences < 26 || got.Sequences > 36 || got.ReplyTokens < 5*got.Sequences || got.Loss == nil {
		t.Errorf("got %+v", got)
	}
}

func TestATracePastTheContextIsNamedBeforeTraining(t *testing.T) {
	s, train := newScene(t, "method=sft", "steps=1", "batch_size=1"), rows("train", 200)
	train[150].Target = strings.Repeat("x y ", 3000)
	s.useTask(t, train, evenLength)
	s.fails(t, "151", "cannot be trained on this input and its reply")
	if _, err := teach.Preview(t.Context(), s.Config); err == nil {
		t.Error("a preview passed")
	}
}

func TestRowsThatAStudentWasTrainedOnAreNotHeldOut(t *testing.T) {
	first := newScene(t, "method=sft", "steps=1")
	first.useTask(t, rows("first", 8), evenLength)
	first.run(t)
	second := newScene(t, "method=sft", "steps=1")
	second.useTask(t, rows("second", 8), evenLength)
	second.useStudent(t, first.Out)
	second.run(t)

	for _, choices := range [][]string{{"method=sft", "steps=1"}, {"method=fixed", "prompt=Hi."}} {
		s := newScene(t, choices...)
		s.useStudent(t, second.Out)
		fresh := s.Task.Test
		s.Task.Test = slices.Concat(first.Task.Train[:2], second.Task.Train[:3])
		s.fails(t, "none of the 5 test rows is held out")
		s.Task.Test = append(s.Task.Test, fresh...)
		result := s.run(t)
		if wantNote(t, result, "5 of the 17 test rows are left out"); result.N != 12 || len(s.Task.Test) != 17 {
			t.Errorf("%d rows were tested, and the caller's task has %d", result.N, len(s.Task.Test))
		}
	}
}

func TestRowsThatAWriterOfPromptsWasTrainedOnAreNotHeldOut(t *testing.T) {
	tuned := newScene(t, "method=sft", "steps=1")
	tuned.useTask(t, rows("first", 8), evenLength)
	tuned.run(t)
	for _, model := range []string{tuned.Out, filepath.Join(tuned.Out, run.StudentAdapterFile), filepath.Join(tuned.Out, run.CheckpointDir, "student-1.gguf")} {
		for role, method := range map[string]string{teach.TeacherRole: "per-problem", teach.MutatorRole: "reflect"} {
			s := newScene(t, "method="+method, "steps=1", role+"="+model)
			s.Task.Test = tuned.Task.Train
			s.fails(t, "none of the 8 test rows is held out", "the "+role)
		}
	}
}
