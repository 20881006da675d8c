package convert

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// tokenizerFile is tokenizer.json.
type tokenizerFile struct {
	Added         []addedToken `json:"added_tokens"`
	Normalizer    *step        `json:"normalizer"`
	PreTokenizer  *step        `json:"pre_tokenizer"`
	PostProcessor *step        `json:"post_processor"`
	Model         struct {
		Type         string          `json:"type"`
		Vocab        json.RawMessage `json:"vocab"` // its layout depends on Type
		Merges       []merge         `json:"merges"`
		ByteFallback bool            `json:"byte_fallback"`
		IgnoreMerges bool            `json:"ignore_merges"`
		Prefix       string          `json:"continuing_subword_prefix"`
		Suffix       string          `json:"end_of_word_suffix"`
	} `json:"model"`
}

// addedToken is matched in the text before the rest is split.
type addedToken struct {
	ID         int    `json:"id"`
	Content    string `json:"content"`
	Special    bool   `json:"special"`
	EatsLeft   bool   `json:"lstrip"`
	EatsRight  bool   `json:"rstrip"`
	SingleWord bool   `json:"single_word"`
}

// tokenType counts <|...|> as control even where it is not marked special, as llama.cpp's converter does.
func (t addedToken) tokenType() int32 {
	for _, bar := range []string{"|", "｜"} {
		if t.Special || strings.HasPrefix(t.Content, "<"+bar) && strings.HasSuffix(t.Content, bar+">") {
			return controlToken
		}
	}
	return userDefinedToken
}

// merge is written as "a b", or as ["a", "b"].
type merge [2]string

func (m *merge) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[2]string)(m))
	}
	var joined string
	err := json.Unmarshal(data, &joined)
	m[0], m[1], _ = strings.Cut(joined, " ")
	return err
}

// readVocabulary gives a token to each of the embedding's rows.
func readVocabulary(dir string, rows int) (vocabulary, error) {
	path := filepath.Join(dir, tokenizerName)
	var file tokenizerFile
	if err := readJSON(path, &file); err != nil {
		return vocabulary{}, err
	}
	settings, err := readTokenSettings(dir)
	if err != nil {
		return vocabulary{}, err
	}
	for _, id := range slices.Sorted(maps.Keys(settings.Added)) {
		token := settings.Added[id]
		token.ID = id
		file.Added = append(file.Added, token)
	}
	v := paddedVocabulary(rows)
	ids, err := file.fill(&v)
	if err != nil {
		return v, fmt.Errorf("%s: %w", path, err)
	}
	if err := settings.apply(&v, ids, file.PostProcessor); err != nil {
		return v, fmt.Errorf("%s: %w", dir, err)
	}
	return v, nil
}

// fill sets the tokens and how text is split into them, and returns each token's id.
func (f *tokenizerFile) fill(v *vocabulary) (map[string]int32, error) {
	var learned map[string]int
	if json.Unmarshal(f.Model.Vocab, &learned) != nil || len(f.Model.Merges) == 0 || f.Model.Prefix+f.Model.Suffix != "" {
		return nil, fmt.Errorf("only byte-level and SentencePiece BPE tokenizers can be converted, and this %s one is neither; %s", f.Model.Type, useGGUF)
	}
	for text, id := range learned {
		if err := v.place(id, text, normalToken); err != nil {
			return nil, err
		}
	}
	for _, token := range f.Added {
		if token.EatsLeft || token.EatsRight || token.SingleWord {
			return nil, fmt.Errorf("the token %q sets lstrip, rstrip or single_word, which llama.cpp ignores; turn them off here and in %s to accept that", token.Content, tokenizerConfigName)
		}
		if err := v.place(token.ID, token.Content, token.tokenType()); err != nil {
			return nil, err
		}
	}
	ids := make(map[string]int32, len(v.tokens))
	for id, text := range v.tokens {
		if other, seen := ids[text]; seen { // llama.cpp would abort
			return nil, fmt.Errorf("tokens %d and %d are both %q; save the tokenizer again", other, id, text)
		}
		ids[text] = int32(id)
	}
	if f.Model.ByteFallback {
		return ids, f.fillSentencePiece(v, ids)
	}
	return ids, f.fillByteLevel(v)
}

func (v *vocabulary) place(id int, text string, tokenType int32) error {
	switch {
	case id < 0 || id >= len(v.tokens):
		return fmt.Errorf("the token %q has id %d, but vocab_size is %d; use the tokenizer that was saved with this model", text, id, len(v.tokens))
	case text == "":
		return errors.New("a token is empty; save the tokenizer again")
	case v.types[id] != unusedToken && v.tokens[id] != text:
		return fmt.Errorf("id %d is given to both %q and %q; save the tokenizer again", id, v.tokens[id], text)
	}
	v.tokens[id], v.types[id] = text, tokenType
	return nil
}
