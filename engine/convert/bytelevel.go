package convert

import (
	"fmt"
	"strings"
)

// preTokenizer is a way of splitting text into words that llama.cpp has built in.
type preTokenizer struct {
	name       string
	wholeWords bool // a word that is a token is not built by merges
}

const gpt2Split = "ByteLevel(prefix=false, regex=true)"

func splitBy(pattern string) string {
	return "Split(" + pattern + ", Isolated, invert=false) ByteLevel(prefix=false, regex=false)"
}

// The patterns that the models' own tokenizer.json files hold.
const (
	qwen2Words  = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
	llama3Words = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
	tekkenWords = `[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+`
)

// preTokenizers is keyed by signature.
var preTokenizers = map[string]preTokenizer{
	gpt2Split:                        {name: "gpt-2"},
	"Digits(each=true) " + gpt2Split: {name: "smollm"},
	splitBy(qwen2Words):              {name: "qwen2"},
	splitBy(llama3Words):             {name: "llama-bpe", wholeWords: true},
	splitBy(tekkenWords):             {name: "tekken", wholeWords: true},
}

func (f *tokenizerFile) fillByteLevel(v *vocabulary) error {
	normalizer, split := f.Normalizer.signature(), f.PreTokenizer.signature()
	pre, known := preTokenizers[split]
	switch {
	case !known:
		return fmt.Errorf("its pre-tokenizer is not one that can be converted (%s); %s", split, useGGUF)
	case normalizer != "" && normalizer != "NFC":
		return fmt.Errorf("its normalizer is not one that can be converted (%s); %s", normalizer, useGGUF)
	case f.Model.IgnoreMerges && !pre.wholeWords:
		return fmt.Errorf("it sets ignore_merges, which llama.cpp's %s pre-tokenizer does not do; %s", pre.name, useGGUF)
	}
	v.preTokenizer, v.composes = pre.name, normalizer == "NFC"
	for _, m := range f.Model.Merges {
		if m[0] == "" || m[1] == "" || strings.Contains(m[0]+m[1], " ") {
			return fmt.Errorf("the merge %q is not two byte-level tokens; %s", m, fetchAgain)
		}
		v.merges = append(v.merges, m[0]+" "+m[1])
	}
	return nil
}
