package teach

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tipster/internal/lmtest"
	"tipster/lm"
	"tipster/run"
	"tipster/run/runtest"
	"tipster/task"
	"tipster/verifier"
)

const plainReply = "a cat sat on mat "

// copier repeats its input, unless most of its demonstrations give the plain reply.
type copier struct{ *lmtest.Student }

func (c copier) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	replies, err := c.Student.Generate(ctx, requests)
	for i := range replies {
		messages := requests[i].Messages
		replies[i].Text = messages[len(messages)-1].Content
		if words := strings.Fields(replies[i].Text); 4*strings.Count(fmt.Sprint(messages), plainReply) > len(messages) {
			replies[i].Text = plainReply + words[len(words)-1]
		}
	}
	return replies, err
}

// newSimplifying has references that copy the input, that only reorder it, and that put it in plain words.
func newSimplifying(t *testing.T, train, heldOut int, choices ...string) *scene {
	t.Helper()
	s := newScene(t, append([]string{"method=auto"}, choices...)...)
	sari, err := verifier.New("sari", verifier.Options{})
	must(t, err)
	s.Student, s.Task = copier{s.student}, lmtest.Task(t, train, heldOut, heldOut)
	s.Task.Labels, s.Task.LabelSetting, s.Task.Sampling.MaxTokens = nil, nil, 16
	s.Task.VerifierName, s.Task.Verifier, s.Task.Metric = "sari", sari, verifier.Metrics(sari)[0]
	for _, split := range [][]task.Example{s.Task.Train, s.Task.Validation, s.Task.Test} {
		for i := range split {
			row, number := &split[i], fmt.Sprint(split[i].ID)
			row.Input = "the feline reposed upon carpet " + number
			row.Target, row.References = row.Input, []string{row.Input, number + " carpet upon reposed feline the , upon carpet the reposed"}
			row.References = append(row.References, plainReply+number, plainReply+number+" .")
		}
	}
	return s
}

func TestAutoShowsRepliesInOtherWords(t *testing.T) {
	r := newSimplifying(t, 300, 100, "budget=2m").run(t)
	if r.GainCI[0] <= 0 || 2*strings.Count(fmt.Sprint(r.Demonstrations), plainReply) <= len(r.Demonstrations) {
		t.Errorf("%+v", r)
	}
}

// The sample is never rewritten: it stands for the runs that users already have.
func TestAStoredRunOfAutoResumesWithTheStepsThatItBeganWith(t *testing.T) {
	const sample = "testdata/format3-auto-text"
	s := newSimplifying(t, 60, 6)
	must(t, errors.Join(s.LoadFile(sample+"/run.toml"), os.CopyFS(s.Out, os.DirFS(sample)), os.Remove(filepath.Join(s.Out, run.ResultFile))))
	s.run(t)
	const rollouts = "rollouts/train.jsonl.zst"
	if runtest.Contents(t, s.Out)[rollouts] != runtest.Contents(t, sample)[rollouts] || len(s.student.Batches) > 0 {
		t.Errorf("it took other steps, or asked the student %d more times", len(s.student.Batches))
	}
}
