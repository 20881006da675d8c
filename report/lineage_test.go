package report

import (
	"testing"

	"tipster/task"
)

func TestAChangeToAPromptIsNamed(t *testing.T) {
	showing := func(input, output string) []task.Turn { return []task.Turn{{Input: input, Output: output}} }
	was := task.Prompt{Instruction: "Say.", Demonstrations: showing("row", "yes")}
	for want, is := range map[string]task.Prompt{
		"replies written in another way":                    {Instruction: "Say.", Demonstrations: showing("row", "YES")},
		"other demonstrations":                              {Instruction: "Say.", Demonstrations: showing("other", "no")},
		"laid out anew":                                     {Instruction: "Say.", Demonstrations: was.Demonstrations, Placement: task.Each},
		"instruction rewritten; from 1 to 0 demonstrations": {Instruction: "Tell."},
	} {
		if got := difference(was, is); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
