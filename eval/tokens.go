package eval

import (
	"fmt"
	"strings"

	"tipster/lm"
	"tipster/task"
)

// templateTokens is what the common chat templates put around a turn, for a student that cannot say.
const templateTokens = 5

// PromptTokens is what a prompt adds to each request: the length of one whose input is empty.
func (e *Evaluator) PromptTokens(prompt task.Prompt) (int, error) {
	id := prompt.ID()
	if tokens, known := e.sizes[id]; known {
		return tokens, nil
	}
	tokens, err := countInput(e.Student, e.Task.Input(prompt, ""))
	if err != nil {
		return 0, fmt.Errorf("counting the tokens of a prompt: %w", err)
	}
	if e.sizes == nil {
		e.sizes = map[string]int{}
	}
	e.sizes[id] = tokens
	return tokens, nil
}

func countInput(student Student, input lm.Input) (int, error) {
	if sizer, ok := student.(lm.Sizer); ok {
		return sizer.CountInput(input)
	}
	texts := []string{input.Text}
	for _, message := range input.Messages {
		texts = append(texts, message.Content)
	}
	tokens, err := student.CountTokens(strings.Join(texts, "\n"))
	return tokens + templateTokens*len(input.Messages), err
}
