//go:build cgo

package tune_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"tipster/lm"
	"tipster/run"
	"tipster/task"
)

// idle is a student whose trainer does no work.
type idle struct{ *student }

type idleLearner struct{ lm.Learner }

func (s idle) NewLearner(spec lm.LoRA) (lm.Learner, error) {
	learner, err := s.Model.NewLearner(spec)
	return idleLearner{learner}, err
}

func (idleLearner) Measure(_ context.Context, sequences []lm.Sequence, _ float64) (terms [][]lm.Terms, _ error) {
	for _, s := range sequences {
		terms = append(terms, make([]lm.Terms, len(s.Reply)))
	}
	return terms, nil
}

func (l idleLearner) Accumulate(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	return l.Measure(ctx, sequences, temperature)
}

func (idleLearner) Step(context.Context, lm.AdamW) (float64, error) { return 0, nil }

// BenchmarkSFTOverhead is all of a Countdown step but the trainer: traces, tokens, the journal and the log.
func BenchmarkSFTOverhead(b *testing.B) {
	const steps = 200
	for _, problems := range []int{4000, 40000} {
		b.Run(fmt.Sprint(problems, " problems"), func(b *testing.B) {
			s := newScene(b, "method=sft", fmt.Sprint("steps=", steps), "test_rows=1")
			s.Spec.Task, s.Problems = "countdown", problems
			var err error
			s.Task, err = task.Load(s.Spec)
			must(b, err)
			s.Student = idle{s.student}
			for b.Loop() {
				s.Out = filepath.Join(b.TempDir(), "run")
				b.ReportMetric(1000*s.run(b).Training.Seconds/steps, "ms/step")
				journal, err := os.Stat(filepath.Join(s.Out, run.JournalFile))
				must(b, err)
				b.ReportMetric(float64(journal.Size())/steps, "journal-B/step")
			}
		})
	}
}
