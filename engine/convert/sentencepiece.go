package convert

import (
	"fmt"
	"strings"
)

// spaceBeforeEachText is Llama 2's normalizer, and the only handling of spaces that llama.cpp
// repeats. Metaspace, in later files, puts no space after a control token.
const spaceBeforeEachText = `Prepend("▁") Replace(" ", "▁")`

// fillSentencePiece turns merges into scores: llama.cpp joins the two neighbours that make the
// best-scoring token, so a token scores by the rank of its first merge.
func (f *tokenizerFile) fillSentencePiece(v *vocabulary, ids map[string]int32) error {
	if steps := strings.TrimSpace(f.Normalizer.signature() + " " + f.PreTokenizer.signature()); steps != spaceBeforeEachText {
		return fmt.Errorf("llama.cpp would not place spaces as this SentencePiece tokenizer does (%s); to accept that, %s", steps, useGGUF)
	}
	for b := range 256 {
		id, found := ids[fmt.Sprintf("<0x%02X>", b)]
		if !found { // llama.cpp would abort on meeting the byte
			return fmt.Errorf("it has byte_fallback but no token <0x%02X>; use another model", b)
		}
		v.types[id] = byteToken
	}
	v.scores = make([]float32, len(v.tokens))
	listed := map[merge]bool{}
	for rank, m := range f.Model.Merges {
		listed[m] = true
		if id, found := ids[m[0]+m[1]]; found && v.scores[id] == 0 {
			v.scores[id] = -float32(rank + 1)
		}
	}
	isNormal := func(text string) bool {
		id, found := ids[text]
		return found && v.types[id] == normalToken
	}
	for _, token := range v.tokens {
		for cut := range token {
			m := merge{token[:cut], token[cut:]}
			if !listed[m] && isNormal(m[0]) && isNormal(m[1]) && isNormal(token) {
				return fmt.Errorf("llama.cpp would merge %q, which this tokenizer does not; to accept that, %s", m, useGGUF)
			}
		}
	}
	return nil
}
