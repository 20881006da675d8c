package chat

import (
	"errors"
	"fmt"

	"tipster/lm"
)

func checkInput(in lm.Input) error {
	forms := 0
	for _, length := range []int{len(in.Messages), len(in.Text), len(in.Tokens)} {
		forms += min(length, 1)
	}
	switch {
	case forms == 0:
		return errors.New("the input is empty; give messages, text or tokens")
	case forms > 1:
		return errors.New("the input has more than one of messages, text and tokens; give only one")
	case in.Opening != "" && len(in.Messages) == 0:
		return errors.New("the input has an opening but no messages; put the opening at the end of its text")
	}
	size := len(in.Text) + len(in.Opening)
	for i, message := range in.Messages {
		if message.Role != lm.System && message.Role != lm.User && message.Role != lm.Assistant {
			return fmt.Errorf("message %d has the role %.40q; use %s, %s or %s", i+1, message.Role, lm.System, lm.User, lm.Assistant)
		}
		size += len(message.Role) + len(message.Content)
	}
	return checkSize(size)
}

func checkSize(bytes int) error {
	if bytes > MaxInputBytes {
		return fmt.Errorf("the input has %d bytes, over the limit of %d; shorten it", bytes, MaxInputBytes)
	}
	return nil
}
