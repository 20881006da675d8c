package chat

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"tipster/engine/gguf"
	"tipster/llama"
)

// composingPreTokenizers name the vocabularies whose tokenizer.json normalizes to NFC. Only the
// files that tipster converts say so themselves.
var composingPreTokenizers = []string{"qwen2", "qwen35", "deepseek-r1-qwen", "olmo", "mpt"}

// plainEncoder tokenizes text that holds no control tokens, in the steps of a tokenizer.json:
// added tokens, the normalizer, then words and merges.
type plainEncoder struct {
	vocabulary *llama.Vocabulary
	added      *tokenSet
	composes   bool
	missing    missingCharacters
	cache      cache
}

func newPlainEncoder(file *gguf.File, vocabulary *llama.Vocabulary) *plainEncoder {
	pre, _ := file.String("tokenizer.ggml.pre")
	normalizer, _ := file.String("tipster.normalizer")
	return &plainEncoder{
		vocabulary: vocabulary,
		added:      newTokenSet(vocabulary.Tokens, llama.Added),
		composes:   normalizer == "NFC" || slices.Contains(composingPreTokenizers, pre),
		missing:    findMissingCharacters(vocabulary.Tokens),
	}
}

// append takes valid UTF-8.
func (p *plainEncoder) append(ids []int32, text string) ([]int32, error) {
	for between, added := range p.added.split(text) {
		for piece := range pieces(between) {
			pieceIDs, err := p.encodePiece(piece)
			if err != nil {
				return nil, err
			}
			ids = append(ids, pieceIDs...)
		}
		if added != noToken {
			ids = append(ids, added)
		}
	}
	return ids, nil
}

func (p *plainEncoder) encodePiece(piece string) ([]int32, error) {
	if ids, ok := p.cache.get(piece); ok {
		return ids, nil
	}
	text := piece
	if p.composes {
		text = norm.NFC.String(text)
	}
	ids, err := p.vocabulary.AppendTokens(nil, p.missing.moveAside(text))
	if err == nil {
		p.cache.put(piece, ids)
	}
	return ids, err
}

// longLine keeps shorter lines together: a call to libllama costs more than tokenizing one.
const longLine = 64

// pieces cuts a text at the word gaps around its line breaks, so that a prompt and an input that
// share a message are still remembered apart.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			end := pieceEnd(text)
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

// pieceEnd finds the first cut: at the last gap of a long line, or the first of one that follows a break.
func pieceEnd(text string) int {
	start := 0
	for line := range strings.Lines(text) {
		end := start + len(line)
		if len(line) >= longLine && start > 0 {
			for i := start; i < end; i++ {
				if llama.IsWordGap(text, i) {
					return i
				}
			}
		} else if len(line) >= longLine && end < len(text) {
			for i := end - 1; i > 0; i-- {
				if llama.IsWordGap(text, i) {
					return i
				}
			}
		}
		start = end
	}
	return len(text)
}
