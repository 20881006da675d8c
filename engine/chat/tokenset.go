package chat

import (
	"iter"

	"tipster/llama"
)

// tokenSet finds the tokens that are matched whole in a text. It is a trie over their bytes.
type tokenSet struct {
	first [256]*trieNode // an array, since nearly every byte of a text stops here
}

type trieNode struct {
	id   int32 // noToken unless a token ends here
	next map[byte]*trieNode
}

func newTokenSet(tokens []llama.Token, kind llama.Kind) *tokenSet {
	root := &trieNode{next: map[byte]*trieNode{}}
	for id, token := range tokens {
		if token.Kind != kind {
			continue
		}
		node := root
		for _, b := range []byte(token.Bytes) {
			if node.next[b] == nil {
				node.next[b] = &trieNode{id: noToken, next: map[byte]*trieNode{}}
			}
			node = node.next[b]
		}
		node.id = int32(id)
	}
	set := &tokenSet{}
	for b, node := range root.next {
		set.first[b] = node
	}
	return set
}

// match returns the longest token that a text, which is not empty, starts with. open reports that
// the text ran out on the way to a token.
func (s *tokenSet) match(text string) (id int32, length int, open bool) {
	id = noToken
	node := s.first[text[0]]
	for n := 1; node != nil; n++ {
		if node.id != noToken {
			id, length = node.id, n
		}
		if n == len(text) {
			return id, length, true
		}
		node = node.next[text[n]]
	}
	return id, length, false
}

// split yields each token in a text with the text before it, then the rest with noToken.
func (s *tokenSet) split(text string) iter.Seq2[string, int32] {
	return func(yield func(string, int32) bool) {
		start := 0
		for i := 0; i < len(text); i++ {
			if s.first[text[i]] == nil {
				continue
			}
			if id, length, _ := s.match(text[i:]); id != noToken {
				if !yield(text[start:i], id) {
					return
				}
				start = i + length
				i = start - 1
			}
		}
		yield(text[start:], noToken)
	}
}
