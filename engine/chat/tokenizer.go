// Package chat turns conversations and text into token ids, and ids back into text.
//
// A conversation gets the ids that transformers' apply_chat_template gives it, with one difference:
// only the template can write a control token. In a message, <|im_end|> is ten ordinary characters.
// Added tokens that are not control tokens, such as <think>, match everywhere, as they do there.
// Invalid UTF-8 counts as U+FFFD.
package chat

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"tipster/engine/gguf"
	"tipster/llama"
	"tipster/lm"
)

// MaxInputBytes is the most text that one input may hold: about a million tokens of English.
const MaxInputBytes = 4 << 20

const noToken = -1

// Tokenizer is a model's vocabulary and chat template. It is safe for concurrent use.
type Tokenizer struct {
	vocabulary *llama.Vocabulary
	size       int
	bos, eos   int32 // noToken if the model names none
	ends       []int32
	controls   *tokenSet
	plain      *plainEncoder
	template   *template
	// trimsTurns is Phi-3's way: the tokens that mark turns swallow the spaces after them, and a text starts afresh.
	trimsTurns bool
}

// Open loads a model's tokenizer, which outlives the file. A missing or broken chat template is an
// error only when messages are encoded.
func Open(file *gguf.File) (*Tokenizer, error) {
	vocabulary, err := llama.OpenVocabulary(file)
	if err != nil {
		return nil, err
	}
	t := &Tokenizer{
		vocabulary: vocabulary,
		size:       len(vocabulary.Tokens),
		bos:        namedToken(file, "bos"),
		eos:        namedToken(file, "eos"),
		controls:   newTokenSet(vocabulary.Tokens, llama.Control),
		plain:      newPlainEncoder(file, vocabulary),
		template:   newTemplate(file, vocabulary.Tokens),
	}
	for t.size > 0 && vocabulary.Tokens[t.size-1].Kind == llama.Unused {
		t.size--
	}
	if architecture, _ := file.String("general.architecture"); vocabulary.AddsSpace && (architecture == "phi3" || architecture == "phimoe") {
		t.trimsTurns, t.template.spacesAnswer = true, true
	}
	t.ends = endTokens(file, vocabulary.Tokens[:t.size])
	return t, nil
}

// namedToken finds the token that a model calls bos, eos and so on.
func namedToken(file *gguf.File, name string) int32 {
	if id, set := file.Int("tokenizer.ggml." + name + "_token_id"); set {
		return int32(id)
	}
	return noToken
}

// endTokens prefers the list that conversion took from the model's settings to libllama's guess.
func endTokens(file *gguf.File, tokens []llama.Token) []int32 {
	listed, _ := file.Ints("tipster.end_token_ids")
	var ends []int32
	for id, token := range tokens {
		if slices.Contains(listed, id) || len(listed) == 0 && token.Ends {
			ends = append(ends, int32(id))
		}
	}
	return ends
}

// Close frees the vocabulary.
func (t *Tokenizer) Close() { t.vocabulary.Close() }

// Size is the number of real tokens. The model's output may have further rows, which are padding.
func (t *Tokenizer) Size() int { return t.size }

// EndTokens lists the tokens that end a reply, in ascending order.
func (t *Tokenizer) EndTokens() []int32 { return slices.Clone(t.ends) }

// IsEnd reports whether a token ends a reply.
func (t *Tokenizer) IsEnd(id int32) bool { return slices.Contains(t.ends, id) }

// EndAfter is the token with which the model would end its reply to a prompt: the one that ended the
// turn before, if the template has such.
func (t *Tokenizer) EndAfter(prompt []int32) (int32, error) {
	for _, id := range slices.Backward(slices.Concat(t.ends, []int32{t.eos}, prompt)) {
		if t.IsEnd(id) {
			return id, nil
		}
	}
	return noToken, errors.New("the model has no token that ends a reply")
}

// Encode returns the ids that a model continues, in a new slice that is never empty.
func (t *Tokenizer) Encode(in lm.Input) (ids []int32, err error) {
	if err := checkInput(in); err != nil {
		return nil, err
	}
	switch {
	case len(in.Messages) > 0:
		ids, err = t.encodeMessages(in.Messages, in.Opening)
	case in.Text != "":
		ids, err = t.encodeRaw(in.Text)
	default:
		ids, err = t.copyTokens(in.Tokens)
	}
	if err == nil && len(ids) == 0 {
		return nil, errors.New("the input comes to no tokens in this model; give it some text")
	}
	return ids, err
}

// EncodeText returns the ids of plain text as it would stand at the start of the model's reply.
func (t *Tokenizer) EncodeText(text string) ([]int32, error) {
	if err := checkSize(len(text)); err != nil {
		return nil, err
	}
	return t.plain.append(nil, t.template.startReply(validUTF8(text)))
}

// Count is the number of tokens in plain text, with no template, BOS or added space.
func (t *Tokenizer) Count(text string) (int, error) {
	if err := checkSize(len(text)); err != nil {
		return 0, err
	}
	ids, err := t.plain.append(nil, validUTF8(text))
	return len(ids), err
}

func (t *Tokenizer) encodeMessages(messages []lm.Message, opening string) ([]int32, error) {
	escaped := make([]lm.Message, len(messages))
	for i, message := range messages {
		escaped[i] = lm.Message{Role: message.Role, Content: escape(validUTF8(message.Content), t.controls)}
	}
	prompt, err := t.template.render(escaped, true)
	if err != nil {
		return nil, err
	}
	prompt += t.template.startReply(escape(validUTF8(opening), t.controls))
	var ids []int32
	for text, control := range t.controls.split(prompt) {
		if len(ids) == 0 {
			text = t.startText(text)
		} else if t.trimsTurns {
			text = t.startText(strings.TrimLeftFunc(text, unicode.IsSpace))
		}
		if ids, err = t.plain.append(ids, unescape(text)); err != nil {
			return nil, err
		}
		if control != noToken {
			ids = append(ids, control)
		}
	}
	return ids, nil
}

func (t *Tokenizer) encodeRaw(text string) ([]int32, error) {
	var ids []int32
	if t.vocabulary.AddsBOS && t.bos != noToken {
		ids = append(ids, t.bos)
	}
	return t.plain.append(ids, t.startText(validUTF8(text)))
}

// startText gives a text the space that SentencePiece puts before its first word.
func (t *Tokenizer) startText(text string) string {
	if !t.vocabulary.AddsSpace || strings.HasPrefix(text, "▁") { // its own way to write a space
		return text
	}
	return withLeadingSpace(text)
}

func (t *Tokenizer) copyTokens(ids []int32) ([]int32, error) {
	for _, id := range ids {
		if id < 0 || int(id) >= t.size {
			return nil, fmt.Errorf("token id %d is not in this model's vocabulary; ids run from 0 to %d", id, t.size-1)
		}
	}
	return slices.Clone(ids), nil
}

func withLeadingSpace(text string) string {
	if text == "" || text[0] == ' ' {
		return text
	}
	return " " + text
}

func validUTF8(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
