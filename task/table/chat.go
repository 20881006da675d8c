package table

import (
	"encoding/json"
	"errors"

	"tipster/lm"
)

// ParseChat returns the turns in a cell of a Chat column.
func ParseChat(cell string) ([]lm.Message, error) {
	var messages []lm.Message
	if json.Unmarshal([]byte(cell), &messages) != nil || len(messages) == 0 {
		return nil, errors.New(`this is not a chat, which is a list of {"role": ..., "content": ...}`)
	}
	return messages, nil
}
