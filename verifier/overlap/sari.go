package overlap

import "slices"

// Edit is what can happen to an n-gram on the way from a source to its simplification.
type Edit int

// SARI weighs these three alike.
const (
	Add Edit = iota
	Keep
	Delete
	edits
)

const (
	orders = 4
	// SARIWidth is the length of a SARI: two counts for each edit and n-gram order.
	SARIWidth = 2 * orders * int(edits)
)

// SARI holds the counts behind the score of Xu et al. 2016. Those of several sentences add up.
type SARI []float64

// NewSARI counts the edits that turn the source into the reply, against those of the references.
func NewSARI(source, reply string, references []string) SARI {
	var v vocabulary
	v.reset()
	texts := append([]string{source, reply}, references...)
	words, grams := make([][]id, len(texts)), make([][]id, len(texts))
	for i, text := range texts {
		for _, token := range tokens13a(text) {
			words[i] = append(words[i], v.word(token))
		}
		grams[i] = slices.Clone(words[i])
	}
	s, weight := make(SARI, SARIWidth), len(references)
	var counts [][3]int // by id: in the source, in the reply, and in all references
	for order := range orders {
		if order > 0 {
			for i := range grams {
				grams[i] = v.lengthen(grams[i], words[i])
			}
		}
		counts = zeroed(counts, v.size())
		for i := range grams {
			for _, gram := range grams[i] {
				counts[gram][min(i, 2)]++
			}
		}
		for _, count := range counts {
			inSource, inReply, inReferences := weight*count[0], weight*count[1], count[2]
			if inSource == 0 {
				s.count(Add, order, min(inReply, 1), min(inReferences, 1))
				continue
			}
			s.count(Keep, order, min(inSource, inReply), min(inSource, inReferences))
			s.count(Delete, order, max(inSource-inReply, 0), max(inSource-inReferences, 0))
		}
	}
	return s
}

// cell holds the edits that reply and references agree on, then the sum of both sides' edits.
func (s SARI) cell(edit Edit, order int) []float64 { return s[2*(int(edit)*orders+order):] }

func (s SARI) count(edit Edit, order, byReply, byReferences int) {
	cell := s.cell(edit, order)
	cell[0] += float64(min(byReply, byReferences))
	cell[1] += float64(byReply + byReferences)
}

// Forfeit makes every edit a wrong one, so that the sentence scores 0 and still weighs on a corpus.
func (s SARI) Forfeit() {
	for i := 0; i < len(s); i += 2 {
		s[i] = 0
	}
}

// F1 of one kind of edit, averaged over n-gram orders.
func (s SARI) F1(edit Edit) (mean float64) {
	for order := range orders {
		cell := s.cell(edit, order)
		mean += f1(cell[0], cell[1]) / orders
	}
	return mean
}

// Score is in 0..1.
func (s SARI) Score() float64 { return (s.F1(Add) + s.F1(Keep) + s.F1(Delete)) / float64(edits) }
