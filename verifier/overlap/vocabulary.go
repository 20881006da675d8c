// Package overlap counts the words and n-grams that texts share, for ROUGE and SARI.
package overlap

import (
	"math/bits"
	"slices"
)

// id numbers a word or an n-gram, from 1 up. Equal ids mean equal text: nothing rests on a hash.
type id int32

// link extends what an id stands for by one piece: up to seven bytes of a word, or a whole word.
type link struct {
	prefix id
	piece  uint64
}

const (
	emptyPiece = 1          // the bit above a piece's bytes, which keeps their count
	fullPiece  = 1 << 56    // where that bit is after seven bytes
	wordPiece  = 0xff << 56 // marks a piece that holds a word's id
	firstSlots = 256
)

// vocabulary hands out ids. It is a hash table that is cheap to empty and holds no strings, which is
// most of what scoring two short texts would otherwise cost.
type vocabulary struct {
	links []link // by id
	slots []id   // a power of two of them, at most half in use
}

func (v *vocabulary) reset() {
	v.links = append(v.links[:0], link{})
	v.slots = zeroed(v.slots, firstSlots)
}

// size is more than any id.
func (v *vocabulary) size() int { return len(v.links) }

func (v *vocabulary) intern(l link) id {
	slot := v.slot(l)
	if *slot != 0 {
		return *slot
	}
	added := id(len(v.links))
	*slot, v.links = added, append(v.links, l)
	if 2*len(v.links) > len(v.slots) {
		v.slots = zeroed(v.slots, 4*len(v.slots))
		for i, l := range v.links[1:] {
			*v.slot(l) = id(i + 1)
		}
	}
	return added
}

// slot holds l's id, or is the free one that should.
func (v *vocabulary) slot(l link) *id {
	high, low := bits.Mul64(l.piece^0x9e3779b97f4a7c15, uint64(l.prefix)<<20^0xd1b54a32d192ed03)
	for at := high ^ low; ; at++ {
		slot := &v.slots[at&uint64(len(v.slots)-1)]
		if *slot == 0 || v.links[*slot] == l {
			return slot
		}
	}
}

// spell adds a byte to a word that began as link{piece: emptyPiece}. Interning the result ends the word.
func (v *vocabulary) spell(word link, b byte) link {
	if word.piece >= fullPiece {
		word = link{v.intern(word), emptyPiece}
	}
	word.piece = word.piece<<8 | uint64(b)
	return word
}

func (v *vocabulary) word(text string) id {
	word := link{piece: emptyPiece}
	for i := range len(text) {
		word = v.spell(word, text[i])
	}
	return v.intern(word)
}

// lengthen turns a text's n-grams into its (n+1)-grams, in place.
func (v *vocabulary) lengthen(grams, words []id) []id {
	if len(grams) == 0 {
		return grams
	}
	next := words[len(words)-len(grams)+1:]
	for i, word := range next {
		grams[i] = v.intern(link{grams[i], wordPiece | uint64(word)})
	}
	return grams[:len(next)]
}

// zeroed gives n zeros, in s's memory if they fit.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
