package llama

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"tipster/engine/gguf"
)

const (
	keyTokenizer    = "tokenizer.ggml.model"
	keyPreTokenizer = "tokenizer.ggml.pre"
	keyTokens       = "tokenizer.ggml.tokens"
	keyTypes        = "tokenizer.ggml.token_type"
	keyMerges       = "tokenizer.ggml.merges"
	keyScores       = "tokenizer.ggml.scores"
	keyAddBOS       = "tokenizer.ggml.add_bos_token"
	keyAddSpace     = "tokenizer.ggml.add_space_prefix"

	minTokens = 12 // libllama looks up token 11 for a BOS or an EOS that is not named
)

// copyVocabulary checks a file's vocabulary, and copies it with the types that libllama assumes.
func copyVocabulary(file *gguf.File) (*gguf.Writer, error) {
	tokens, _ := file.Strings(keyTokens)
	ids, err := indexTokens(tokens)
	if err != nil {
		return nil, err
	}
	w := gguf.NewWriter()
	w.SetString("general.architecture", "llama") // required, though a vocabulary has no use for it
	w.SetStrings(keyTokens, tokens)
	w.SetBool(keyAddSpace, false) // or libllama would add one to every window
	if adds, set := file.Bool(keyAddBOS); set {
		w.SetBool(keyAddBOS, adds)
	}
	for _, name := range []string{"bos", "eos", "eot", "eom"} {
		key := "tokenizer.ggml." + name + "_token_id"
		if id, set := file.Int(key); set {
			if id < 0 || id >= len(tokens) {
				return nil, fmt.Errorf("%s is %d, but there are %d tokens", key, id, len(tokens))
			}
			w.SetUint32(key, uint32(id))
		}
	}
	if err := copyTypes(w, file, len(tokens)); err != nil {
		return nil, err
	}
	tokenizer, _ := file.String(keyTokenizer)
	w.SetString(keyTokenizer, tokenizer)
	switch tokenizer {
	case "gpt2":
		return w, copyBPE(w, file)
	case "llama":
		return w, copySentencePiece(w, file, ids)
	}
	return nil, fmt.Errorf("its tokenizer is %q, and only gpt2 (BPE) and llama (SentencePiece) are supported", tokenizer)
}

func indexTokens(tokens []string) (map[string]int, error) {
	if len(tokens) < minTokens {
		return nil, fmt.Errorf("it has %d tokens, and needs at least %d", len(tokens), minTokens)
	}
	ids := make(map[string]int, len(tokens))
	for id, token := range tokens {
		if !utf8.ValidString(token) {
			return nil, fmt.Errorf("token %d is not UTF-8", id)
		}
		// libllama reads a token up to its first NUL, and gives an empty one this name.
		if token, _, _ = strings.Cut(token, "\x00"); token == "" {
			token = fmt.Sprintf("[EMPTY_%d]", id)
		}
		if first, seen := ids[token]; seen {
			return nil, fmt.Errorf("tokens %d and %d are both %.40q", first, id, token)
		}
		ids[token] = id
	}
	return ids, nil
}

func copyTypes(w *gguf.Writer, file *gguf.File, count int) error {
	types, _ := file.Ints(keyTypes)
	if len(types) != count {
		return fmt.Errorf("it has %d tokens but %d token types", count, len(types))
	}
	narrow := make([]int32, count)
	for id, t := range types {
		narrow[id] = int32(t)
	}
	w.SetInt32s(keyTypes, narrow)
	return nil
}

func copyBPE(w *gguf.Writer, file *gguf.File) error {
	merges, ok := file.Strings(keyMerges)
	if !ok {
		return errors.New("it has no list of merges")
	}
	w.SetStrings(keyMerges, merges)
	pre, _ := file.String(keyPreTokenizer)
	if pre == "smollm" {
		// transformers 5 loads SmolLM as a GPT2Tokenizer, which does not split off digits first.
		// The two differ where a digit follows two or more spaces or newlines.
		pre = "gpt-2"
	}
	w.SetString(keyPreTokenizer, pre)
	return nil
}

func copySentencePiece(w *gguf.Writer, file *gguf.File, ids map[string]int) error {
	for b := range 256 {
		token := fmt.Sprintf("<0x%02X>", b)
		if _, ok := ids[token]; !ok {
			return fmt.Errorf("it lacks the byte token %s", token)
		}
	}
	scores, _ := file.Float32s(keyScores)
	if len(scores) != len(ids) {
		return fmt.Errorf("it has %d tokens but %d scores", len(ids), len(scores))
	}
	w.SetFloat32s(keyScores, scores)
	return nil
}
