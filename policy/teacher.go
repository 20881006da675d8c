package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"tipster/lm"
	"tipster/lm/draft"
	"tipster/task"
)

// quotedCharacters of an input are shown to a teacher.
const quotedCharacters = 1500

// ProblemMark matches where a question takes the input, or a Countdown problem's numbers or target.
var ProblemMark = regexp.MustCompile(`\{(input|nums|target)\}`)

// Teacher has a model write an instruction for each input.
type Teacher struct {
	Ask      []string    `json:"ask"`   // the question, in pieces
	Marks    []string    `json:"marks"` // what goes between each two, as ProblemMark finds
	Reply    draft.Part  `json:"reply"`
	Sampling Decoding    `json:"sampling"`
	Seed     uint64      `json:"seed,string"`
	Step     int         `json:"step"`     // how many steps the model has been trained for
	Fallback task.Prompt `json:"fallback"` // for an input whose instruction is empty or cut off

	Model lm.Generator `json:"-"`
}

// Script asks for one instruction for the example.
func (t *Teacher) Script(e task.Example, sample uint64) draft.Script {
	values := map[string]string{"{input}": draft.Excerpt(e.Input, quotedCharacters)}
	if len(e.Numbers) > 0 { // any other target is the answer
		numbers := strings.ReplaceAll(fmt.Sprint(e.Numbers), " ", ", ")
		values = map[string]string{"{nums}": numbers, "{target}": e.Target, "{input}": "numbers " + numbers + " and target " + e.Target}
	}
	var question strings.Builder
	for i, piece := range t.Ask {
		if question.WriteString(piece); i < len(t.Marks) {
			question.WriteString(cmp.Or(values[t.Marks[i]], t.Marks[i]))
		}
	}
	return draft.Script{
		Messages: draft.Ask(question.String()),
		Parts:    []draft.Part{t.Reply},
		Noise:    lm.Noise{Seed: t.Seed, Example: e.ID, Sample: sample},
	}
}

// Prompts implements task.Policy.
func (t *Teacher) Prompts(ctx context.Context, examples []task.Example) ([]task.Prompt, error) {
	if t.Model == nil {
		return nil, errors.New("this policy needs its teacher model, which is not loaded")
	}
	scripts := make([]draft.Script, len(examples))
	for i, example := range examples {
		scripts[i] = t.Script(example, 0)
	}
	drafts, err := draft.Write(ctx, t.Model, scripts, t.Sampling.Sampling())
	if err != nil {
		return nil, fmt.Errorf("asking the teacher for instructions: %w", err)
	}
	prompts := make([]task.Prompt, len(drafts))
	for i, d := range drafts {
		if prompts[i] = t.Fallback; d.Texts[0].Whole() {
			prompts[i] = task.Prompt{Instruction: d.Texts[0].Text}
		}
	}
	return prompts, nil
}

// ID implements task.Policy.
func (t *Teacher) ID() string { return Digest(t) }

// Kind implements Varying.
func (*Teacher) Kind() string { return "teacher" }

func (t *Teacher) String() string {
	return fmt.Sprintf("The teacher, as it stood after step %d, writes an instruction for each input.", t.Step)
}
