package convert

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const gpt2Step = `{"type": "ByteLevel", "add_prefix_space": false, "use_regex": true}`

func splitStep(pattern string) edit {
	return replace(tokenizerName, gpt2Step, fmt.Sprintf(`{"type": "Sequence", "pretokenizers": [
		{"type": "Split", "pattern": {"Regex": %q}, "behavior": "Isolated", "invert": false},
		{"type": "ByteLevel", "add_prefix_space": false, "use_regex": false}]}`, pattern))
}

var addsBOS = replace(tokenizerName, `"post_processor": null`, `"post_processor": {"type": "Sequence", "processors": [
	{"type": "ByteLevel"}, {"type": "TemplateProcessing", "single": [{"SpecialToken": {"id": "</s>"}}, {"Sequence": {"id": "A"}}]}]}`)

// sentencePiece has the tokens a, b, ba, </s>, <|turn|>, <unk>, ab, ▁ and then the bytes.
func sentencePiece(merges string) edit {
	var bytes strings.Builder
	for b := range 256 {
		fmt.Fprintf(&bytes, `, "<0x%02X>": %d`, b, 8+b)
	}
	return all(setting(`"vocab_size": 264`), tensor(embeddingName, 264, 8),
		text(specialTokensName, `{"unk_token": {"content": "<unk>"}}`),
		text(tokenizerName, `{"normalizer": {"type": "Sequence", "normalizers": [{"type": "Prepend", "prepend": "▁"},
			{"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]}, "pre_tokenizer": null,
			"model": {"type": "BPE", "byte_fallback": true, "merges": `+merges+`,
				"vocab": {"a": 0, "b": 1, "ba": 2, "</s>": 3, "<|turn|>": 4, "<unk>": 5, "ab": 6, "▁": 7`+bytes.String()+`}},
			"added_tokens": [{"id": 3, "content": "</s>", "special": true}]}`))
}

func TestTokenizerMetadata(t *testing.T) {
	const key = "tokenizer.ggml."
	for name, c := range map[string]struct {
		edit edit
		want map[string]string
	}{
		"plain": {all(), map[string]string{
			key + "model": "gpt2", key + "pre": "gpt-2", key + "merges": "[a b]", key + "add_bos_token": "false",
			key + "tokens": "[a b ab </s> <|turn|> <think> [PAD6] [PAD7]]", key + "token_type": "[1 1 1 3 3 4 5 5]",
			key + "eos_token_id": "4", "tipster.end_token_ids": "[4 3]", "tokenizer.chat_template": "{{ messages }}"}},
		"merges as pairs": {replace(tokenizerName, `"a b"`, `["a", "b"]`), map[string]string{key + "merges": "[a b]"}},
		"smollm": {replace(tokenizerName, gpt2Step, `{"type": "Sequence", "pretokenizers": [{"type": "Digits", "individual_digits": true}, `+gpt2Step+`]}`),
			map[string]string{key + "pre": "smollm"}},
		"qwen2": {all(splitStep(qwen2Words), replace(tokenizerName, `"normalizer": null`, `"normalizer": {"type": "NFC"}`)),
			map[string]string{key + "pre": "qwen2", "tipster.normalizer": "NFC"}},
		"llama 3": {all(splitStep(llama3Words), addsBOS),
			map[string]string{key + "pre": "llama-bpe", key + "add_bos_token": "true", key + "bos_token_id": "3", key + "add_eos_token": "false"}},
		"tekken":         {splitStep(tekkenWords), map[string]string{key + "pre": "tekken"}},
		"BOS turned off": {all(addsBOS, text(tokenizerConfigName, `{"add_bos_token": false}`)), map[string]string{key + "add_bos_token": "false"}},
		"end tokens":     {text(generationConfigName, `{"eos_token_id": [5, 4, 3]}`), map[string]string{"tipster.end_token_ids": "[4 5 3]"}},
		"only generation's end tokens": {all(without(tokenizerConfigName), text(generationConfigName, `{"eos_token_id": [5, 4]}`)),
			map[string]string{"tipster.end_token_ids": "[5 4]", key + "eos_token_id": "5"}},
		"token added in the settings": {text(tokenizerConfigName, `{"added_tokens_decoder": {"6": {"content": "<pad>", "special": true}}, "pad_token": "<pad>"}`),
			map[string]string{key + "token_type": "[1 1 1 3 3 4 3 5]", key + "padding_token_id": "6"}},
		"template file": {text(templateName, "from the file"), map[string]string{"tokenizer.chat_template": "from the file"}},
		"named templates": {text(tokenizerConfigName, `{"chat_template": [{"name": "default", "template": "chat"}, {"name": "rag", "template": "other"}]}`),
			map[string]string{"tokenizer.chat_template": "chat"}},
	} {
		t.Run(name, func(t *testing.T) { wantMetadata(t, converted(t, c.edit), c.want) })
	}
}

func TestSentencePieceScoresFollowTheMerges(t *testing.T) {
	v, err := readVocabulary(folderWith(t, sentencePiece(`["a b", "b a"]`)), 264)
	if err != nil {
		t.Fatal(err)
	}
	if ab, ba := v.scores[6], v.scores[2]; ab <= ba {
		t.Errorf("ab merges first, but scores %v to ba's %v", ab, ba)
	}
	if got := v.types[2:9]; !slices.Equal(got, []int32{normalToken, controlToken, normalToken, unknownToken, normalToken, normalToken, byteToken}) {
		t.Errorf("token types are %v", got)
	}
	wantMetadata(t, converted(t, sentencePiece(`["a b", "b a"]`)), map[string]string{
		"tokenizer.ggml.model": "llama", "tokenizer.ggml.add_space_prefix": "true", "tokenizer.ggml.unknown_token_id": "5"})
}

func TestTokenizerRefusals(t *testing.T) {
	in := func(old, replacement string) edit { return replace(tokenizerName, old, replacement) }
	for name, c := range map[string]struct {
		edit edit
		want string
	}{
		"unknown split":      {splitStep(`\w+`), `Split(\w+`},
		"prefix space":       {in(`"add_prefix_space": false`, `"add_prefix_space": true`), "pre-tokenizer"},
		"normalizer":         {in(`"normalizer": null`, `"normalizer": {"type": "Lowercase"}`), "Lowercase"},
		"whole words":        {in(`"type": "BPE"`, `"type": "BPE", "ignore_merges": true`), "ignore_merges"},
		"unigram":            {text(tokenizerName, `{"model": {"type": "Unigram", "vocab": [["a", 0]]}}`), "Unigram"},
		"broken merge":       {in(`"a b"`, `"ab"`), "merge"},
		"id past the rows":   {in(`"id": 5`, `"id": 8`), "vocab_size is 8"},
		"id used twice":      {in(`"id": 5`, `"id": 2`), "id 2 is given to both"},
		"text used twice":    {in("<think>", "ab"), `both "ab"`},
		"token eats spaces":  {in(`"special": true`, `"rstrip": true`), "rstrip"},
		"unlisted end token": {text(tokenizerConfigName, `{"eos_token": "<end>"}`), `"<end>"`},
		"end id past rows":   {text(generationConfigName, `{"eos_token_id": 8}`), "outside the vocabulary"},
		"no end token":       {all(without(tokenizerConfigName), setting(`"eos_token_id": null`)), "no end token"},
		"cut settings":       {text(tokenizerConfigName, `{"eos`), "tokenizer_config.json is cut off"},
		"unlisted merge":     {sentencePiece(`["a b"]`), `would merge ["b" "a"]`},
		"metaspace":          {all(sentencePiece(`["a b", "b a"]`), in(`"pre_tokenizer": null`, `"pre_tokenizer": {"type": "Metaspace"}`)), "Metaspace"},
		"missing byte":       {all(sentencePiece(`["a b", "b a"]`), in("<0x41>", "A")), "<0x41>"},
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, folderWith(t, c.edit), c.want) })
	}
}
