package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tipster/lm"
	"tipster/run"
	"tipster/task"
	"tipster/task/table"
)

// Layout is a prompt as a request's content: messages or, with no chat template, text.
type Layout struct {
	Messages []lm.Message `json:"messages,omitempty"`
	Text     string       `json:"prompt,omitempty"`
}

// LayOut gives the request for a prompt, with a mark in place of the input.
func LayOut(t *task.Task, prompt task.Prompt) Layout {
	input := t.Input(prompt, task.InputMark)
	return Layout{input.Messages, input.Text}
}

// Prompt gives a prompt that makes exactly this request, whatever the task's placement.
func (l Layout) Prompt() (task.Prompt, error) {
	if len(l.Messages) == 0 {
		instruction, ok := beforeInput(strings.TrimSuffix(l.Text, "\n"))
		if !ok {
			return task.Prompt{}, errors.New(`it must have "messages", or a "prompt" whose last paragraph is ` + task.InputMark)
		}
		return task.Prompt{Instruction: instruction, Placement: task.Raw}, nil
	}
	prompt, turns := task.Prompt{Placement: task.System}, l.Messages
	if turns[0].Role == lm.System {
		prompt.Instruction, turns = turns[0].Content, turns[1:]
	}
	for ; len(turns) > 2 && turns[0].Role == lm.User && turns[1].Role == lm.Assistant; turns = turns[2:] {
		prompt.Demonstrations = append(prompt.Demonstrations, task.Turn{Input: turns[0].Content, Output: turns[1].Content})
	}
	if len(turns) != 1 || turns[0].Role != lm.User || !strings.Contains(turns[0].Content, task.InputMark) {
		return prompt, errors.New("its messages must be a system turn or none, pairs of user and assistant turns, and a last user turn that holds " + task.InputMark)
	}
	last := turns[0].Content
	if instruction, ok := beforeInput(last); ok && last != task.InputMark && len(l.Messages) == 1 {
		return task.Prompt{Instruction: instruction, Placement: task.User}, nil
	}
	at := strings.LastIndex(last, task.InputMark)
	return framed(prompt, task.Frame{Before: last[:at], After: last[at+len(task.InputMark):]})
}

// framed takes the text around the input off each demonstration. With no system turn, its paragraphs
// before the input's own are the instruction.
func framed(prompt task.Prompt, frame task.Frame) (task.Prompt, error) {
	for i, turn := range prompt.Demonstrations {
		input, begins := strings.CutPrefix(turn.Input, frame.Before)
		input, ends := strings.CutSuffix(input, frame.After)
		if !begins || !ends {
			return prompt, fmt.Errorf("the text around %s in its last user turn must be around the input of every other", task.InputMark)
		}
		prompt.Demonstrations[i].Input = input
	}
	if at := strings.LastIndex(frame.Before, "\n\n"); at > 0 && prompt.Instruction == "" {
		prompt.Instruction, prompt.Placement, frame.Before = frame.Before[:at], task.Each, frame.Before[at+2:]
	}
	prompt.Frame = frame
	return prompt, nil
}

func beforeInput(text string) (instruction string, ok bool) {
	if text == task.InputMark {
		return "", true
	}
	return strings.CutSuffix(text, "\n\n"+task.InputMark)
}

// Decoding is how the student replies, under the names that OpenAI-compatible servers use.
type Decoding struct {
	MaxTokens   int     `json:"max_tokens"`
	Temperature float64 `json:"temperature"`
	TopK        int     `json:"top_k,omitempty"`
	TopP        float64 `json:"top_p,omitempty"`
}

// DecodingOf is a task's sampling.
func DecodingOf(s lm.Sampling) Decoding { return Decoding{s.MaxTokens, s.Temperature, s.TopK, s.TopP} }

// Sampling is the inverse of DecodingOf.
func (d Decoding) Sampling() lm.Sampling {
	return lm.Sampling{MaxTokens: d.MaxTokens, Temperature: d.Temperature, TopK: max(0, d.TopK), TopP: d.TopP}
}

// Request is request.json: the body of a call to an OpenAI-compatible server.
type Request struct {
	Model string `json:"model,omitempty"`
	Layout
	Decoding
}

// MarshalJSON writes the request as a server must get it to answer as the student did: with no
// address in the model's name, no live control token, and no sampling left to the server's defaults.
func (r Request) MarshalJSON() ([]byte, error) {
	type plain Request
	sent := struct {
		plain
		MinP     *float64 `json:"min_p,omitempty"`
		Samplers []string `json:"samplers,omitempty"`
	}{plain: plain(r)}
	sent.Layout = r.reworded(lm.Defuse)
	if lm.IsEndpoint(r.Model) {
		_, sent.Model, _ = strings.Cut(r.Model, "#")
	}
	if r.Temperature > 0 {
		sent.TopK, sent.TopP, sent.MinP, sent.Samplers = cmp.Or(r.TopK, -1), cmp.Or(r.TopP, 1), new(0.0), lm.SamplerOrder()
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(sent)
	return text.Bytes(), err
}

func (l Layout) reworded(reword func(string) string) Layout {
	l.Text, l.Messages = reword(l.Text), slices.Clone(l.Messages)
	for i := range l.Messages {
		l.Messages[i].Content = reword(l.Messages[i].Content)
	}
	return l
}

// File is policy.json, which a run has in place of request.json when its prompt varies.
type File struct {
	Policy Stored `json:"policy"`
	Decoding
}

// ReadPrompt reads a request.json, or any other file as the text of an instruction.
func ReadPrompt(path string) (task.Prompt, error) {
	text, err := table.ReadText(path)
	if err != nil {
		return task.Prompt{}, err
	}
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		return task.Prompt{Instruction: strings.TrimSpace(text)}, nil
	}
	var layout Layout
	if err := json.Unmarshal([]byte(text), &layout); err != nil {
		return task.Prompt{}, fmt.Errorf("%s is not a request such as a run's request.json: %w", path, err)
	}
	layout = layout.reworded(lm.Restore)
	if prompt, ok := promptBeside(path, layout); ok {
		return prompt, nil
	}
	prompt, err := layout.Prompt()
	if err != nil {
		return prompt, fmt.Errorf("%s is not a request that tipster can send: %w", path, err)
	}
	return prompt, nil
}

// promptBeside finds the prompt in the result of the run that a request is from. Only there are its
// instruction and demonstrations sure to be apart: without a system turn, the request joins them.
func promptBeside(path string, layout Layout) (task.Prompt, bool) {
	var result struct {
		Prompt         string
		Demonstrations []task.Turn
		Frame          task.Frame
	}
	if run.ReadJSON(filepath.Dir(path), run.ResultFile, &result) != nil {
		return task.Prompt{}, false
	}
	for _, placement := range []task.Placement{task.System, task.User, task.Each, task.Raw} {
		prompt := task.Prompt{Instruction: result.Prompt, Demonstrations: result.Demonstrations, Placement: placement, Frame: result.Frame}
		if same := LayOut(&task.Task{}, prompt); same.Text == layout.Text && slices.Equal(same.Messages, layout.Messages) {
			return prompt, true
		}
	}
	return task.Prompt{}, false
}
