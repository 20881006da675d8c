package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"tipster/lm"
)

const lineForms = `{"messages":[{"role":"user","content":"..."}]}, {"prompt":"..."} or {"tokens":[1,2]}`

// requestLine is one line of generate's input.
type requestLine struct {
	index  int // among the lines that are not blank, from 0
	number int // in the file, from 1
	size   int // in bytes
	input  lm.Input
	others map[string]json.RawMessage // the fields that pass through
}

func (l *requestLine) parse(text []byte) error {
	if !utf8.Valid(text) {
		return errors.New("the line is not UTF-8 text; save the file as UTF-8")
	}
	if text[0] != '{' {
		return errors.New("the line is not a JSON object; write each as " + lineForms)
	}
	if err := json.Unmarshal(text, &l.others); err != nil {
		return fmt.Errorf("the line is not valid JSON (%w); write one whole object a line", err)
	}
	messages, prompt, tokens := l.take("messages"), l.take("prompt"), l.take("tokens")
	var err error
	switch {
	case messages != nil && prompt == nil && tokens == nil:
		l.input.Messages, err = parseMessages(messages)
	case messages == nil && prompt != nil && tokens == nil:
		l.input.Text, err = parsePrompt(prompt)
	case messages == nil && prompt == nil && tokens != nil:
		l.input.Tokens, err = parseTokens(tokens)
	default:
		err = errors.New(`the line needs exactly one of "messages", "prompt" and "tokens"; write it as ` + lineForms)
	}
	return err
}

// take removes a field from those that pass through. It is nil if absent or null, which is how a
// table's empty cell is exported.
func (l *requestLine) take(name string) json.RawMessage {
	value := l.others[name]
	delete(l.others, name)
	if string(value) == "null" {
		return nil
	}
	return value
}

func parseMessages(field json.RawMessage) ([]lm.Message, error) {
	var turns []struct {
		Role    string          `json:"role"`
		Content json.RawMessage `json:"content"`
	}
	if json.Unmarshal(field, &turns) != nil || len(turns) == 0 {
		return nil, errors.New(`"messages" must be a list of one or more {"role":"user","content":"..."}`)
	}
	roles := []string{lm.System, lm.User, lm.Assistant}
	messages := make([]lm.Message, len(turns))
	for i, turn := range turns {
		if !slices.Contains(roles, turn.Role) {
			return nil, fmt.Errorf("message %d has the role %q; use one of %s", i+1, turn.Role, list(roles))
		}
		content, ok := parseContent(turn.Content)
		if !ok {
			return nil, fmt.Errorf(`message %d needs "content": a string, or a list of {"type":"text","text":"..."}`, i+1)
		}
		messages[i] = lm.Message{Role: turn.Role, Content: content}
	}
	return messages, nil
}

// parseContent reads a string, or OpenAI's list of text parts, which become one line each.
func parseContent(field json.RawMessage) (content string, ok bool) {
	var whole *string
	if json.Unmarshal(field, &whole) == nil && whole != nil {
		return *whole, true
	}
	var parts []struct {
		Type string  `json:"type"`
		Text *string `json:"text"`
	}
	if json.Unmarshal(field, &parts) != nil || len(parts) == 0 {
		return "", false
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		if part.Type != "text" || part.Text == nil {
			return "", false
		}
		texts[i] = *part.Text
	}
	return strings.Join(texts, "\n"), true
}

func parsePrompt(field json.RawMessage) (string, error) {
	var prompt string
	if json.Unmarshal(field, &prompt) != nil || prompt == "" {
		return "", errors.New(`"prompt" must be a string that is not empty`)
	}
	return prompt, nil
}

func parseTokens(field json.RawMessage) ([]int32, error) {
	var ids []*int32 // a null would otherwise pass as token 0
	invalid := func(id *int32) bool { return id == nil || *id < 0 }
	if json.Unmarshal(field, &ids) != nil || len(ids) == 0 || slices.ContainsFunc(ids, invalid) {
		return nil, errors.New(`"tokens" must be a list of one or more token ids, which are whole numbers from 0`)
	}
	tokens := make([]int32, len(ids))
	for i, id := range ids {
		tokens[i] = *id
	}
	return tokens, nil
}
