package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"tipster/lm"
)

// roleAliases are ShareGPT's names and others' for the three usual roles.
var roleAliases = map[string]string{
	"human": "user", "gpt": "assistant", "chatgpt": "assistant", "bot": "assistant", "model": "assistant", "developer": "system",
}

var errNoChat = errors.New(`this is not a chat, which is a list of {"role": ..., "content": ...}`)

// ParseChat returns the turns in a cell of a Chat column. It also takes ShareGPT's "from" and "value",
// and content that is a list of text parts.
func ParseChat(cell string) ([]lm.Message, error) {
	chat := gjson.Parse(cell)
	if !chat.IsArray() {
		return nil, errNoChat
	}
	var messages []lm.Message
	for turn := range chat.Values() {
		message, err := parseTurn(turn)
		if err != nil {
			return nil, fmt.Errorf("turn %d of the chat %w", len(messages)+1, err)
		}
		messages = append(messages, message)
	}
	if !slices.ContainsFunc(messages, hasUsualRole) || checkJSON(cell) != nil {
		return nil, errNoChat
	}
	return messages, nil
}

// hasUsualRole tells a chat from other records with a "from" or a "role", such as mail.
func hasUsualRole(message lm.Message) bool {
	return message.Role == "user" || message.Role == "assistant" || message.Role == "system"
}

func parseTurn(turn gjson.Result) (lm.Message, error) {
	var role string
	var content gjson.Result
	for name, value := range turn.All() {
		if value.Type == gjson.Null {
			continue
		}
		switch strings.ToLower(name.Str) {
		case "role", "from":
			role = strings.ToLower(Trim(value.Str))
		case "content", "value":
			content = value
		}
	}
	message := lm.Message{Role: cmp.Or(roleAliases[role], role)}
	switch {
	case role == "":
		return message, errors.New(`has no "role"`)
	case !content.Exists() || content.IsObject():
		return message, errors.New(`has no text as its "content"`)
	case !content.IsArray():
		message.Content = JSONText(content.Raw)
		return message, nil
	}
	var parts []string
	for part := range content.Values() {
		if part.IsObject() {
			part = part.Get("text")
		}
		if part.Type != gjson.String {
			return message, errors.New("has a part that is not text, such as an image")
		}
		parts = append(parts, part.Str)
	}
	message.Content = strings.Join(parts, "\n")
	return message, nil
}

// findChats reports whether the field holds chats alone, and if so gives them one spelling.
func (t *Table) findChats(f field, lines []int, hints Hints) bool {
	var chats []string
	var out []byte
	for row, value := range f.values {
		if value == "" || value == "null" {
			continue
		}
		messages, err := ParseChat(value)
		if err != nil {
			if chats != nil {
				t.notef("column %q is not read as chats because of %s %d: %v", f.name, t.Unit, lines[row], err)
			}
			return false
		}
		if chats == nil {
			chats = make([]string, len(f.values))
		}
		out = appendChat(out[:0], messages)
		if chats[row] = value; !hints.Verbatim && value != string(out) {
			chats[row] = string(out)
		}
	}
	copy(f.values, chats)
	return true
}

func appendChat(out []byte, messages []lm.Message) []byte {
	before := byte('[')
	for _, message := range messages {
		out = appendQuoted(append(append(out, before), `{"role":`...), message.Role)
		out = appendQuoted(append(out, `,"content":`...), message.Content)
		out, before = append(out, '}'), ','
	}
	return append(out, ']')
}
