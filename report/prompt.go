package report

import (
	"fmt"

	"tipster/lm"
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
	if r.tunes() {
		return section{}
	}
	s := section{ID: "prompt", Title: "Prompt"}
	var prompt task.Prompt
	var varying string
	switch leader := r.leader(); {
	case r.result != nil && r.result.Policy != "":
		varying = r.result.Prompt
	case r.result != nil:
		prompt = r.result.Fixed()
	case r.request != nil:
		prompt = promptOf(*r.request)
	case leader != nil:
		prompt, varying = promptOf(leader.Layout), leader.Policy
	default:
		return section{}
	}
	switch {
	case r.result == nil:
		s.Title, s.Text = "Prompt so far", []string{"This prompt was leading when the run last saved one. It has no test result, and may be no better than the base prompt."}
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
	s.Passages = []passage{{Name: "Instruction" + placeOf(r.request, prompt), Text: prompt.Instruction}}
	turns := prompt.Demonstrations
	for i, turn := range turns[:min(len(turns), mostTurns)] {
		s.Turns = append(s.Turns, [2]passage{{Name: fmt.Sprint("User ", i+1), Text: turn.Input}, {Name: fmt.Sprint("Assistant ", i+1), Text: turn.Output}})
	}
	if len(turns) > 0 {
		s.Text = append(s.Text, fmt.Sprintf("The prompt is an instruction and %s, sent as turns before the input. The instruction alone may not score the same.", counted(len(turns), "demonstration")))
	}
	if layout := (task.Prompt{Frame: prompt.Frame}).DescribeLayout(); layout != "" {
		s.Text = append(s.Text, layout)
	}
	if r.result != nil && r.result.PromptTokens > 0 {
		s.Text = append(s.Text, fmt.Sprintf("It adds %s to each request, where the base prompt adds %d.", counted(r.result.PromptTokens, "token"), r.result.BaseTokens))
	}
	if len(turns) > mostTurns {
		s.Remarks = append(s.Remarks, fmt.Sprintf("The first %d demonstrations are shown; %s has them all.", mostTurns, run.RequestFile))
	}
	if r.request != nil {
		s.Request = &passage{Name: run.RequestFile, Text: r.requestText, Folded: true}
		s.Text = append(s.Text, run.RequestFile+" is the whole request for an OpenAI-compatible server: put your input in place of its last {input}.")
	}
}

// placeOf says where a request holds its instruction.
func placeOf(request *policy.Layout, prompt task.Prompt) string {
	switch {
	case request == nil:
		return ""
	case prompt.Placement == task.Each:
		return ", at the start of every user turn"
	case len(request.Messages) == 0:
		return ", at the start of plain text"
	case request.Messages[0].Role == lm.System:
		return ", as the system turn"
	}
	return ", at the start of the first user turn"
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
