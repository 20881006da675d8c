package coprocess

import (
	"strings"
	"unicode"
)

const tailBytes = 2048

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	*t = append(*t, data...)
	if excess := len(*t) - tailBytes; excess > 0 {
		*t = append((*t)[:0], (*t)[excess:]...)
	}
	return len(data), nil
}

// String is safe to print on a terminal.
func (t tail) String() string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, string(t)))
}
