package chat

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
