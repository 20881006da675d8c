//go:build cgo

package tune_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tipster/engine"
	"tipster/lm"
	"tipster/run"
	"tipster/task"
	"tipster/teach"
	"tipster/verifier"
)

// scene is a run on the tiny model, whose random replies are right when their length is even.
type scene struct {
	teach.Config
	student *student
}

func evenLength(reply string) float64 { return float64(1 - len(reply)%2) }

func rows(name string, count int) (rows []task.Row) {
	for i := range count {
		rows = append(rows, task.Row{Input: fmt.Sprint(name, " ", i), Target: strings.Repeat("ab", 1+i%3)})
	}
	return rows
}

func newScene(t testing.TB, choices ...string) *scene {
	t.Helper()
	settings, err := teach.Resolve(func(s *teach.Settings) error {
		s.BasePrompt, s.MaxTokens, s.ValidationRows = "Reply.", 5, 4
		for _, choice := range choices {
			key, value, _ := strings.Cut(choice, "=")
			must(t, s.Set(key, value))
		}
		return nil
	})
	must(t, err)
	s := &scene{Config: teach.Config{Settings: settings, Out: filepath.Join(t.TempDir(), "run")}}
	s.useTask(t, rows("train", 40), evenLength)
	s.useStudent(t, "random:tiny-llama")
	return s
}

func (s *scene) useTask(t testing.TB, train []task.Row, score func(string) float64) {
	t.Helper()
	judge := verifier.NewCustom("test", func(_ verifier.Case, reply string) (float64, string, error) {
		return score(reply), "", nil
	})
	var err error
	s.Task, err = task.Build(s.Spec, task.Parts{Data: train, Val: rows("validation", 8), Test: rows("test", 12), Verifier: judge})
	must(t, err)
}

func (s *scene) useStudent(t testing.TB, name string) {
	t.Helper()
	model, err := engine.Open(t.Context(), name, engine.Options{Device: "cpu", Threads: 1, Precision: "f32"})
	must(t, err)
	t.Cleanup(model.Close)
	s.student = &student{Model: model, texts: map[string]string{}}
	s.Student, s.Settings.Student = s.student, name
	s.OpenTuned = func(ctx context.Context, path string) (teach.Tuned, error) { return model.OpenTuned(ctx, path) }
}

func (s *scene) run(t testing.TB) *teach.Result {
	t.Helper()
	result, err := teach.Run(t.Context(), s.Config)
	must(t, err)
	return result
}

func (s *scene) fails(t *testing.T, parts ...string) {
	t.Helper()
	_, err := teach.Run(t.Context(), s.Config)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

type step struct {
	Event                             string
	Step, Tokens                      int
	Loss, Margin, Reward, KL, Entropy float64
	Rate                              float64  `json:"learning_rate"`
	Validation                        *float64 `json:"validation_loss"`
}

func (s *scene) steps(t *testing.T) (steps []step) {
	t.Helper()
	for line := range strings.Lines(s.read(t, run.EventsFile)) {
		var event step
		if must(t, json.Unmarshal([]byte(line), &event)); event.Event == "step" {
			steps = append(steps, event)
		}
	}
	return steps
}

func (s *scene) read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(s.Out, name))
	must(t, err)
	return string(text)
}

// student is a model that lets a test see, and spoil, what it is trained on.
type student struct {
	*engine.Model
	texts        map[string]string // of sampled replies, by their ids
	accumulate   func([]lm.Sequence)
	measure      func([]lm.Sequence) error
	finishes     bool       // passes its replies off as whole, which random ones never are
	says         string     // in place of every reply, unless empty
	instructions string     // of every call
	learner      lm.Learner // the last one
}

type learner struct {
	lm.Learner
	student *student
}

func (s *student) NewLearner(spec lm.LoRA) (_ lm.Learner, err error) {
	s.learner, err = s.Model.NewLearner(spec)
	return learner{s.learner, s}, err
}

func (s *student) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	s.instructions += requests[0].Messages[0].Content
	return s.remember(s.Model.Generate(ctx, requests))
}

func (s *student) remember(replies []lm.Reply, err error) ([]lm.Reply, error) {
	for i, reply := range replies {
		if s.texts[fmt.Sprint(reply.IDs)] = reply.Text; s.finishes {
			replies[i].Finish = lm.Stop
		}
		replies[i].Text = cmp.Or(s.says, reply.Text)
	}
	return replies, err
}

func (s *student) score(sequence lm.Sequence) float64 {
	return evenLength(s.texts[fmt.Sprint(sequence.Reply)])
}

func (l learner) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	return l.student.remember(l.Learner.Generate(ctx, requests))
}

func (l learner) Accumulate(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	if l.student.accumulate != nil {
		l.student.accumulate(sequences)
	}
	return l.Learner.Accumulate(ctx, sequences, temperature)
}

func (l learner) Measure(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	if l.student.measure != nil {
		if err := l.student.measure(sequences); err != nil {
			return nil, err
		}
	}
	return l.Learner.Measure(ctx, sequences, temperature)
}

func (l learner) Snapshot(w io.Writer) error { return l.Learner.(lm.Snapshotter).Snapshot(w) }

func (l learner) Restore(state []byte) error { return l.Learner.(lm.Snapshotter).Restore(state) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantNear(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 2e-3*max(1e-3, math.Abs(want))) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

func wantNote(t *testing.T, result *teach.Result, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(result.Notes, "\n"), part) {
		t.Errorf("the notes %q lack %q", result.Notes, part)
	}
}
