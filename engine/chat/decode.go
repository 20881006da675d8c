package chat

import (
	"strings"
	"unicode/utf8"
)

// AppendBytes appends a token's bytes, which need not be whole characters. A control token gives
// its name, and an id outside the vocabulary gives nothing.
func (t *Tokenizer) AppendBytes(dst []byte, id int32) []byte {
	if id < 0 || int(id) >= t.size {
		return dst
	}
	return append(dst, t.vocabulary.Tokens[id].Bytes...)
}

// Decode returns the text of ids as valid UTF-8, with U+FFFD for a character that is cut short.
func (t *Tokenizer) Decode(ids []int32) string {
	var text []byte
	for _, id := range ids {
		text = t.AppendBytes(text, id)
	}
	return validUTF8(string(text))
}

// Stream decodes a growing reply in time that does not grow with it. The zero value is empty.
type Stream struct {
	whole   strings.Builder
	pending []byte // since the last token that ended on a whole character
}

// Add takes one more token, and returns what Decode would for all so far.
func (s *Stream) Add(t *Tokenizer, id int32) string {
	s.pending = t.AppendBytes(s.pending, id)
	if last, size := utf8.DecodeLastRune(s.pending); last == utf8.RuneError && size == 1 {
		return s.whole.String() + validUTF8(string(s.pending))
	}
	s.whole.WriteString(validUTF8(string(s.pending)))
	s.pending = s.pending[:0]
	return s.whole.String()
}
