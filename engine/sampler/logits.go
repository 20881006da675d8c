package sampler

import (
	"cmp"
	"slices"
)

// Want is what to copy back from a row of logits, which is too large to copy whole by default.
// The best token always comes.
type Want struct {
	Top      int     // this many of the best tokens
	All      bool    // the whole row
	LogTotal bool    // the log of the sum of exponentials
	Tokens   []int32 // these tokens
}

// Merge adds what another reader of the same row wants.
func (w *Want) Merge(other Want) {
	w.Top, w.All, w.LogTotal = max(w.Top, other.Top), w.All || other.All, w.LogTotal || other.LogTotal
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
	panic("sampler: the token's logit was not wanted")
}
