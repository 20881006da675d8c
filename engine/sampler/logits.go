package sampler

import (
	"cmp"
	"math"
	"slices"
)

// Want is what to copy back from a row of logits, which is too large to copy whole by default.
// The best token always comes.
type Want struct {
	Top      int     // this many of the best tokens
	All      bool    // the whole row
	LogTotal bool    // the log of the sum of exponentials
	Tokens   []int32 // these tokens
	Lots     []Lot   // a block of tokens for each, or else the whole row
}

// Lot draws a block of neighbouring tokens by its mass at a temperature: the one at which the row's
// running share passes Quantile. A race within the block then completes a draw from the whole row.
type Lot struct{ Temperature, Quantile float64 }

// Block answers a Lot with the logits of the tokens from First on.
type Block struct {
	Lot
	First  int32
	Logits []float32
}

// Merge adds what another reader of the same row wants.
func (w *Want) Merge(other Want) {
	w.Top, w.All, w.LogTotal = max(w.Top, other.Top), w.All || other.All, w.LogTotal || other.LogTotal
	w.Lots = append(w.Lots, other.Lots...)
	for _, token := range other.Tokens {
		if !slices.Contains(w.Tokens, token) {
			w.Tokens = append(w.Tokens, token)
		}
	}
}

// Candidate is a token and its logit.
type Candidate struct {
	Token int32
	Logit float32
}

// SortBestFirst orders candidates by logit, and equal ones by token.
func SortBestFirst(candidates []Candidate) {
	slices.SortFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(b.Logit, a.Logit), cmp.Compare(a.Token, b.Token))
	})
}

// Logits answers a Want. It may hold more than was wanted.
type Logits struct {
	Top      []Candidate // best first
	All      []float32
	LogTotal float32
	Named    []Candidate
	Blocks   []Block
}

// Read answers a Want from a whole row in the host's memory, and keeps no hold on the row.
// If the row has a NaN or no finite best, that is its only top logit.
func Read(row []float32, want Want) Logits {
	top := slices.Max(row)
	if math.IsNaN(float64(top)) || math.IsInf(float64(top), 0) {
		return Logits{Top: []Candidate{{Logit: top}}}
	}
	l := Logits{Top: best(row, max(want.Top, 1))}
	for _, token := range want.Tokens {
		l.Named = append(l.Named, Candidate{token, row[token]})
	}
	if want.LogTotal {
		total := 0.0
		for _, logit := range row {
			total += math.Exp(float64(logit - top))
		}
		l.LogTotal = top + float32(math.Log(total))
	}
	if want.All || want.Lots != nil {
		l.All = slices.Clone(row)
	}
	return l
}

// Logprob is that of a token that was wanted along with LogTotal, at temperature 1.
func (l Logits) Logprob(token int32) float32 {
	if l.All != nil {
		return l.All[token] - l.LogTotal
	}
	for _, candidates := range [][]Candidate{l.Named, l.Top} {
		for _, c := range candidates {
			if c.Token == token {
				return c.Logit - l.LogTotal
			}
		}
	}
	for _, b := range l.Blocks {
		if i := int(token - b.First); i >= 0 && i < len(b.Logits) {
			return b.Logits[i] - l.LogTotal
		}
	}
	panic("sampler: the token's logit was not wanted")
}
