package overlap

import (
	"math/bits"
	"slices"
	"sync"
)

// Rouge compares a reply with one reference (Lin 2004), unstemmed.
type Rouge struct {
	F                                       [3]float64 // ROUGE-1, -2 and -L
	ReplyWords, ReferenceWords, SharedWords int
}

// workspace is the memory of one comparison, kept for the next.
type workspace struct {
	vocabulary
	reply, reference []id
	counts           []int32
	positions        []uint64
	carries          []uint8
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// NewRouge splits both texts into words as Google's implementation does, unless that would lose much
// of the reference. The reply has no say in it, so rival replies are always scored alike.
func NewRouge(reply, reference string) Rouge {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.reset()
	split := (*vocabulary).unicodeWords
	if asciiSuffices(reference) {
		split = (*vocabulary).asciiWords
	}
	w.reply, w.reference = split(&w.vocabulary, w.reply[:0], reply), split(&w.vocabulary, w.reference[:0], reference)

	r := Rouge{ReplyWords: len(w.reply), ReferenceWords: len(w.reference), SharedWords: w.shared(w.reply, w.reference)}
	words := float64(r.ReplyWords + r.ReferenceWords)
	r.F[0] = f1(float64(r.SharedWords), words)
	r.F[2] = f1(float64(w.longestCommonSubsequence()), words)
	replyPairs, referencePairs := w.lengthen(w.reply, w.reply), w.lengthen(w.reference, w.reference)
	r.F[1] = f1(float64(w.shared(replyPairs, referencePairs)), float64(len(replyPairs)+len(referencePairs)))
	return r
}

// f1 is the harmonic mean of precision and recall, given the sum of their denominators.
func f1(shared, bothTotals float64) float64 {
	if shared == 0 {
		return 0
	}
	return 2 * shared / bothTotals
}

// shared is the size of the intersection of two multisets.
func (w *workspace) shared(a, b []id) (shared int) {
	w.counts = zeroed(w.counts, w.size())
	for _, gram := range a {
		w.counts[gram]++
	}
	for _, gram := range b {
		if w.counts[gram]--; w.counts[gram] >= 0 {
			shared++
		}
	}
	return shared
}

// longestCommonSubsequence is bit-parallel (Hyyrö 2004): a bit for each word of the reference, cleared
// where the length steps up. Taking 64 words at a time keeps memory linear.
func (w *workspace) longestCommonSubsequence() (length int) {
	w.positions, w.carries = zeroed(w.positions, w.size()), zeroed(w.carries, len(w.reply))
	for block := range slices.Chunk(w.reference, 64) {
		for bit, word := range block {
			w.positions[word] |= 1 << bit
		}
		flat := ^uint64(0)
		for i, word := range w.reply {
			matches := flat & w.positions[word]
			sum, carry := bits.Add64(flat, matches, uint64(w.carries[i]))
			flat, w.carries[i] = sum|flat&^matches, uint8(carry)
		}
		length += bits.OnesCount64(^flat)
		for _, word := range block {
			w.positions[word] = 0
		}
	}
	return length
}
