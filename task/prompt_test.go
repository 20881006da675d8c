package task

import (
	"slices"
	"testing"
)

func TestInputLayout(t *testing.T) {
	shown := Prompt{Instruction: "Sort.", Demonstrations: []Turn{{Input: "a", Output: "x"}}}
	for _, c := range []struct {
		placement Placement
		prompt    Prompt
		messages  []string
		text      string
	}{
		{"", Prompt{Instruction: "Sort."}, []string{"system: Sort.", "user: {b}"}, ""},
		{System, Prompt{}, []string{"user: {b}"}, ""},
		{System, shown, []string{"system: Sort.", "user: a", "assistant: x", "user: {b}"}, ""},
		{User, Prompt{Instruction: "Sort."}, []string{"user: Sort.\n\n{b}"}, ""},
		{User, Prompt{}, []string{"user: {b}"}, ""},
		{User, shown, []string{"user: Sort.\n\na", "assistant: x", "user: {b}"}, ""},
		{Raw, shown, nil, "Sort.\n\na\nx\n\n{b}\n"},
	} {
		got := (&Task{Placement: c.placement}).Input(c.prompt, "{b}")
		var messages []string
		for _, m := range got.Messages {
			messages = append(messages, m.Role+": "+m.Content)
		}
		if !slices.Equal(messages, c.messages) || got.Text != c.text {
			t.Errorf("%q, %+v: got %q and %q", c.placement, c.prompt, messages, got.Text)
		}
	}
}
