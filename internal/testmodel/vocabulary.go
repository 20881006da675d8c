package testmodel

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"tipster/engine/gguf"
)

// Vocabulary is a small tokenizer for a test to change and write as a model without weights.
type Vocabulary struct {
	*gguf.Writer
	Tokens []string
	types  []int32
}

// Token types, as GGUF numbers them.
const (
	Normal  = 1
	Control = 3
	Added   = 4
	Unused  = 5
	Byte    = 6
)

// BPE returns the byte-level vocabulary of random:tiny-qwen2, with no template and no named tokens.
// Ids below 256 are bytes; ChatML's control tokens, <think>, </think> and padding come last.
func BPE(t testing.TB) *Vocabulary {
	t.Helper()
	file := Open(t, Path(t, "random:tiny-qwen2"))
	tokens, _ := file.Strings("tokenizer.ggml.tokens")
	types, _ := file.Ints("tokenizer.ggml.token_type")
	merges, _ := file.Strings("tokenizer.ggml.merges")
	v := &Vocabulary{Writer: gguf.NewWriter()}
	v.SetString("tokenizer.ggml.model", "gpt2")
	v.SetString("tokenizer.ggml.pre", "qwen2")
	v.SetStrings("tokenizer.ggml.merges", merges)
	for id, token := range tokens {
		v.Tokens, v.types = append(v.Tokens, token), append(v.types, int32(types[id]))
	}
	v.Add(Normal)
	return v
}

// SentencePiece returns a vocabulary of <unk>, <s> (BOS), </s> (EOS), the bytes and a few pieces,
// which spell "▁no" and "no" as one token each.
func SentencePiece() *Vocabulary {
	v := &Vocabulary{Writer: gguf.NewWriter()}
	v.SetString("tokenizer.ggml.model", "llama")
	v.SetUint32("tokenizer.ggml.bos_token_id", 1)
	v.SetUint32("tokenizer.ggml.eos_token_id", 2)
	v.Add(Control, "<unk>", "<s>", "</s>")
	for b := range 256 {
		v.Add(Byte, fmt.Sprintf("<0x%02X>", b))
	}
	v.Add(Normal, strings.Fields("▁ n o no ▁no")...)
	return v
}

// Add appends tokens of one type, and sets the keys that list all tokens.
func (v *Vocabulary) Add(tokenType int32, tokens ...string) {
	for _, token := range tokens {
		v.Tokens, v.types = append(v.Tokens, token), append(v.types, tokenType)
	}
	v.SetStrings("tokenizer.ggml.tokens", v.Tokens)
	v.SetInt32s("tokenizer.ggml.token_type", v.types)
	v.SetFloat32s("tokenizer.ggml.scores", make([]float32, len(v.Tokens)))
}

// File writes the vocabulary and opens it, until the test ends.
func (v *Vocabulary) File(t testing.TB) *gguf.File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "vocabulary.gguf")
	if err := v.WriteFile(path); err != nil {
		t.Fatal(err)
	}
	return Open(t, path)
}

// Open opens a GGUF file until the test ends.
func Open(t testing.TB, path string) *gguf.File {
	t.Helper()
	file, err := gguf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(file.Close)
	return file
}
