package teach

import (
	"tipster/eval"
	"tipster/lm"
	"tipster/run"
	"tipster/task"
)

// inputMark is where the input goes in an exported request.
const inputMark = "{input}"

// layout is a prompt as a request's content: messages or, with no chat template, text.
type layout struct {
	Messages []lm.Message `json:"messages,omitempty"`
	Text     string       `json:"prompt,omitempty"`
}

func (l *lesson) layOut(prompt task.Prompt) layout {
	input := l.Task.Input(prompt, inputMark)
	return layout{input.Messages, input.Text}
}

// request is request.json: the body of a call to an OpenAI-compatible server.
type request struct {
	Model string `json:"model"`
	layout
	MaxTokens   int     `json:"max_tokens"`
	Temperature float64 `json:"temperature"`
	TopK        int     `json:"top_k,omitempty"`
	TopP        float64 `json:"top_p,omitempty"`
}

func (l *lesson) writePrompt(prompt task.Prompt) error {
	if len(prompt.Demonstrations) == 0 {
		if err := l.folder.Write(run.PromptFile, []byte(prompt.Instruction)); err != nil {
			return err
		}
	}
	s := l.Task.Sampling
	return run.WriteJSON(l.folder, run.RequestFile, request{l.Settings.Student, l.layOut(prompt), s.MaxTokens, s.Temperature, s.TopK, s.TopP})
}

// candidateLine is a line of prompts.jsonl.
type candidateLine struct {
	ID string `json:"id"`
	layout
	Score    float64 `json:"score"`
	Split    string  `json:"split,omitempty"` // where Score is from: validation, if it got that far
	Rows     int     `json:"n"`
	Step     int     `json:"step"`
	Evidence float64 `json:"evidence,omitempty"`
	Base     bool    `json:"base,omitempty"`
	Chosen   bool    `json:"chosen,omitempty"`
}

// writeCandidates lists the base prompt and then the candidates. Standings are empty before the race.
func (l *lesson) writeCandidates(candidates []eval.Candidate, standings eval.Standings) error {
	raced := append([]*eval.Entrant{standings.Base}, standings.Rivals...) // in the order of the lines
	var lines []candidateLine
	for i, c := range append([]eval.Candidate{{Prompt: l.evaluator.Base()}}, candidates...) {
		line := candidateLine{ID: eval.PromptID(c.Prompt), layout: l.layOut(c.Prompt), Step: c.Step, Evidence: c.Evidence, Base: i == 0}
		if c.Rows > 0 {
			line.Score, line.Split, line.Rows = c.Score, "train", c.Rows
		}
		if i < len(raced) && raced[i] != nil {
			line.Chosen = raced[i] == standings.Winner
			if rows := len(raced[i].Scores); rows > 0 {
				line.Score, line.Split, line.Rows = raced[i].Score(), "validation", rows
			}
		}
		lines = append(lines, line)
	}
	return run.WriteLines(l.folder, run.PromptsFile, lines)
}
