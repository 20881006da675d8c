package report

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"tipster/lm/draft"
	"tipster/policy"
	"tipster/run"
	"tipster/task"
)

const (
	shownCharacters = 400       // of a text that is only quoted
	promptBytes     = 300 << 10 // of all the texts to copy on a page
	mostTurns       = 32
)

// prompt is the prompt to copy. The page's room for that is shared among so many runs.
func (r *record) prompt(runs int) section {
	s := section{ID: "prompt", Title: "Prompt"}
	var prompt task.Prompt
	var varying string
	switch leader := r.leader(); {
	case r.result != nil && r.result.Policy != "":
		varying = r.result.Prompt
	case r.result != nil:
		prompt = task.Prompt{Instruction: r.result.Prompt, Demonstrations: r.result.Demonstrations}
	case r.request != nil:
		prompt = promptOf(*r.request)
	case leader != nil:
		prompt, varying = promptOf(leader.Layout), leader.Policy
	default:
		return section{}
	}
	switch {
	case r.result == nil:
		s.Title, s.Text = "Prompt so far", []string{"This prompt leads so far. It has no test result, and may be no better than the base prompt."}
	case r.result.BaseKept:
		s.Text = []string{"This is the base prompt, unchanged."}
	}
	if varying != "" {
		s.Text = append(s.Text, "The prompt depends on the input, so there is no one text to copy. Answer new inputs with “tipster apply”, which reads "+run.PolicyFile+".")
		s.Passages = []passage{{Name: "How each prompt is made", Text: varying, Excerpt: true}}
	} else {
		r.addTurns(&s, prompt)
	}
	fit(&s, promptBytes/runs)
	return s
}

func (r *record) addTurns(s *section, prompt task.Prompt) {
	s.Passages = []passage{{Name: "Instruction", Text: prompt.Instruction}}
	turns := prompt.Demonstrations
	for i, turn := range turns[:min(len(turns), mostTurns)] {
		s.Turns = append(s.Turns, [2]passage{{Name: fmt.Sprint("User ", i+1), Text: turn.Input}, {Name: fmt.Sprint("Assistant ", i+1), Text: turn.Output}})
	}
	if len(turns) > 0 {
		s.Text = append(s.Text, fmt.Sprintf("The prompt is an instruction and %s, sent as turns before the input. The instruction alone will not score the same.", counted(len(turns), "demonstration")))
	}
	if len(turns) > mostTurns {
		s.Remarks = append(s.Remarks, fmt.Sprintf("The first %d demonstrations are shown; %s has them all.", mostTurns, run.RequestFile))
	}
	if r.request != nil {
		s.Request = &passage{Name: run.RequestFile, Text: r.requestText, Folded: true}
		s.Remarks = append(s.Remarks, run.RequestFile+" is the whole request for an OpenAI-compatible server. Put your input in place of its last {input}.")
	}
}

// fit cuts short the passages for which there is no room. The request has the first claim after the instruction.
func fit(s *section, room int) {
	passages := []*passage{&s.Passages[0], s.Request}
	for i := range s.Turns {
		passages = append(passages, &s.Turns[i][0], &s.Turns[i][1])
	}
	cut := false
	for _, p := range passages {
		switch {
		case p == nil:
		case len(p.Text) <= max(room, shownCharacters):
			room -= len(p.Text)
		default:
			p.Name, p.Text, p.Excerpt, cut = p.Name+" (cut short)", draft.Excerpt(p.Text, shownCharacters), true, true
		}
	}
	if cut {
		s.Remarks = append(s.Remarks, "Texts that are too long for this page are cut short; take them from the run's folder.")
	}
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
	return max(0, length-len("{input}"))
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
