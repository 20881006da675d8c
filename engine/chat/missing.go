package chat

import (
	"regexp"
	"strings"
	"unicode"

	"tipster/llama"
)

// missingCharacters holds the ASCII control characters that a vocabulary has no token for; SmolLM2
// lacks six. transformers drops them before merging, so that their neighbours can merge, and
// libllama drops them afterwards.
type missingCharacters string

// symbols matches what BPE's pre-tokenizers take for one word of punctuation.
var symbols = regexp.MustCompile(`[^\t-\r\x{85}\p{Z}\p{L}\p{N}]+`)

func findMissingCharacters(tokens []llama.Token) missingCharacters {
	var present [256]bool
	for _, token := range tokens {
		if len(token.Bytes) == 1 {
			present[token.Bytes[0]] = true
		}
	}
	var missing []rune
	for r := range rune(unicode.MaxASCII + 1) {
		if !present[r] && unicode.IsControl(r) && !unicode.IsSpace(r) {
			missing = append(missing, r)
		}
	}
	return missingCharacters(missing)
}

// moveAside puts the missing characters at the end of their word. There they stand between no two
// neighbours, and the text still splits into the same words.
func (m missingCharacters) moveAside(text string) string {
	if !strings.ContainsAny(text, string(m)) {
		return text
	}
	return symbols.ReplaceAllStringFunc(text, func(word string) string {
		var kept, moved []rune
		for _, r := range word {
			if strings.ContainsRune(string(m), r) {
				moved = append(moved, r)
			} else {
				kept = append(kept, r)
			}
		}
		return string(kept) + string(moved)
	})
}
