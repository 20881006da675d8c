package rlloop

import (
	"slices"
	"strings"
	"testing"

	"tipster/method"
	"tipster/task"
)

func TestTheMetaPromptKeepsTheUsersTextAsText(t *testing.T) {
	const base = "Use {labels}, {input} and {{.X}} %s"
	for labels, given := range map[string]task.Task{
		"{base} or b":  {Labels: []string{"{base}", "b"}},
		"a b, c or d":  {Labels: []string{"a b", "c", "d"}},
		"<answer>":     {VerifierName: "countdown"},
		"a job to do.": {},
	} {
		given.BasePrompt = base
		b := briefFor(&method.Env{Settings: method.Defaults(), Task: &given}, true)
		if got := b.ask[0] + b.reply.Lead; len(b.ask) != 2 || strings.Count(got, base) != 1 || !strings.Contains(got, labels) {
			t.Errorf("got %q", got)
		}
	}
	env := &method.Env{Task: &task.Task{BasePrompt: "x"}}
	env.MetaPrompt = "Improve: {base}"
	if got := briefFor(env, false); !slices.Equal(got.ask, []string{"Improve: x"}) || got.reply.Lead != "" || got.reply.Stops != nil {
		t.Errorf("the user's own meta-prompt gave %+v", got)
	}
}

func TestOneWordIsNotAskedOfLongerLabels(t *testing.T) {
	for labels, want := range map[string]bool{"spam,ham": true, "spam,not spam": false} {
		env := &method.Env{Settings: method.Defaults(), Task: &task.Task{Labels: strings.Split(labels, ",")}}
		if b := briefFor(env, false); strings.Contains(b.ask[0], "one-word") != want {
			t.Errorf("%s: asked %q", labels, b.ask)
		}
	}
}
