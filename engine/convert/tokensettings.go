package convert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// tokenSettings is the tokens' roles and the chat template, which five files have a say in.
type tokenSettings struct {
	BOS      tokenText          `json:"bos_token"`
	EOS      tokenText          `json:"eos_token"`
	Pad      tokenText          `json:"pad_token"`
	Unknown  tokenText          `json:"unk_token"`
	AddBOS   *bool              `json:"add_bos_token"`
	AddEOS   *bool              `json:"add_eos_token"`
	Added    map[int]addedToken `json:"added_tokens_decoder"`
	Template chatTemplate       `json:"chat_template"`

	model, generation tokenIDs
}

// tokenIDs is what config.json and generation_config.json say of tokens.
type tokenIDs struct {
	BOS *int32 `json:"bos_token_id"`
	EOS idList `json:"eos_token_id"`
}

// tokenText is written as a string, or as an object with the text in "content".
type tokenText string

func (t *tokenText) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(t))
	}
	var token addedToken
	err := json.Unmarshal(data, &token)
	*t = tokenText(token.Content)
	return err
}

// idList is written as one id, or as a list.
type idList []int32

func (l *idList) UnmarshalJSON(data []byte) error {
	if data[0] != '[' && string(data) != "null" {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	return json.Unmarshal(data, (*[]int32)(l))
}

// chatTemplate is written as a string, or as a list of named templates.
type chatTemplate string

func (t *chatTemplate) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var templates []struct{ Name, Template string }
	err := json.Unmarshal(data, &templates)
	for _, named := range templates {
		if named.Name == "default" {
			*t = chatTemplate(named.Template)
		}
	}
	return err
}

func readTokenSettings(dir string) (s tokenSettings, err error) {
	// Of the first two files, the later overrides the earlier.
	if err := cmp.Or(
		readOptionalJSON(filepath.Join(dir, specialTokensName), &s),
		readOptionalJSON(filepath.Join(dir, tokenizerConfigName), &s),
		readOptionalJSON(filepath.Join(dir, generationConfigName), &s.generation),
		readJSON(filepath.Join(dir, configName), &s.model),
	); err != nil {
		return s, err
	}
	template, err := os.ReadFile(filepath.Join(dir, templateName))
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	s.Template = chatTemplate(template)
	return s, err
}

func (s tokenSettings) apply(v *vocabulary, ids map[string]int32, postProcessor *step) error {
	before, after := postProcessor.wrapping()
	s.BOS = cmp.Or(tokenText(before), s.BOS)
	find := func(text tokenText) *int32 {
		if id, found := ids[string(text)]; found {
			return &id
		}
		return nil
	}
	for _, text := range []tokenText{s.BOS, s.EOS} {
		if text != "" && find(text) == nil {
			return fmt.Errorf("the token %q is to begin or end a text, but %s lacks it; save the tokenizer again", text, tokenizerName)
		}
	}
	v.bos, v.pad, v.unk = cmp.Or(find(s.BOS), s.model.BOS), find(s.Pad), find(s.Unknown)
	if v.unk != nil && v.scores != nil {
		v.types[*v.unk] = unknownToken
	}
	v.addBOS = v.bos != nil && *cmp.Or(s.AddBOS, new(before != ""))
	v.addEOS = *cmp.Or(s.AddEOS, new(after != ""))
	v.template = string(s.Template)
	v.ends = s.endTokens(find(s.EOS))
	if len(v.ends) == 0 {
		return fmt.Errorf("it names no end token; set eos_token_id in %s", generationConfigName)
	}
	for _, id := range append([]int32{*cmp.Or(v.bos, new(int32))}, v.ends...) {
		if id < 0 || int(id) >= len(v.tokens) {
			return fmt.Errorf("token id %d is outside the vocabulary of %d; correct bos_token_id or eos_token_id in %s and %s", id, len(v.tokens), configName, generationConfigName)
		}
	}
	return nil
}

// endTokens puts the tokenizer's own first, since chat templates end their turns with that one.
func (s tokenSettings) endTokens(own *int32) []int32 {
	listed := s.generation.EOS
	if len(listed) == 0 {
		listed = s.model.EOS
	}
	var ends []int32
	if own != nil {
		ends = append(ends, *own)
	}
	for _, id := range listed {
		if !slices.Contains(ends, id) {
			ends = append(ends, id)
		}
	}
	return ends
}
