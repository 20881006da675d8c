package teach

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"tipster/internal/lmtest"
	"tipster/lm"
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
