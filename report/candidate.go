package report

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"tipster/lm/draft"
	"tipster/policy"
	"tipster/task"
)

// candidate is a line of prompts.jsonl.
type candidate struct {
	policy.Layout
	ID, Parent, Policy, Split string
	Score                     float64
	N, Step                   int
	Base, Chosen              bool
}

// promptOf parts a request into instruction and turns. Where the instruction opens the first turn, it stays there.
func promptOf(layout policy.Layout) task.Prompt {
	prompt, _ := layout.Prompt() // a policy that varies has no layout
	return prompt
}

// summary is a candidate on one line.
func (c *candidate) summary() string {
	prompt := promptOf(c.Layout)
	text := draft.Excerpt(cmp.Or(c.Policy, prompt.Instruction), shownCharacters)
	if turns := prompt.Demonstrations; len(turns) > 0 {
		return fmt.Sprintf("%s [%s, the first: “%s”]", text, counted(len(turns), "demonstration"), draft.Excerpt(turns[0].Input, shownCharacters/4))
	}
	return text
}

// length is the characters that a candidate adds to each request.
func (c *candidate) length() int {
	length := utf8.RuneCountInString(c.Text)
	for _, m := range c.Messages {
		length += utf8.RuneCountInString(m.Content)
	}
	return max(0, length-len(task.InputMark))
}

func (c *candidate) card(fields ...field) card {
	made := card{Title: fmt.Sprintf("Step %d", c.Step), Fields: append([]field{{Name: "Prompt", Text: c.summary()}}, fields...)}
	if c.Base {
		made.Title = "Base prompt"
	}
	if c.Chosen {
		made.Badges = []string{"chosen"}
	}
	return made
}

// standing is the score that prompts.jsonl lists.
func (c *candidate) standing() field {
	if c.N == 0 {
		return field{Name: "Score", Text: "never scored"}
	}
	return field{Name: "Score", Text: fmt.Sprintf("%s on %s", score(c.Score), counted(c.N, c.Split+" row"))}
}
