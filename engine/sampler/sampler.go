// Package sampler draws tokens by Gumbel-max: the winner is the token with the largest
// logit/temperature plus noise. The noise is a hash of (seed, example, sample, position, token), so
// it does not depend on batch order, and rival prompts face the same noise on an example.
package sampler

import (
	"math"
	"math/bits"
	"slices"

	"tipster/lm"
)

// MaxTop is the largest top-k that a device is asked for. A larger one reads the whole row.
const MaxTop = 128

// Needs says what Draw must be given.
func Needs(s lm.Sampling, noise lm.Noise, position int) Want {
	switch {
	case s.Temperature == 0:
		return Want{Top: 1}
	case s.TopK > 0 && s.TopK <= MaxTop:
		return Want{Top: s.TopK}
	case s.TopK == 0 && !hasNucleus(s):
		return Want{Lots: []Lot{newLot(s, noiseKey(noise, position))}}
	}
	return Want{All: true}
}

func hasNucleus(s lm.Sampling) bool { return s.TopP > 0 && s.TopP < 1 }

func noiseKey(noise lm.Noise, position int) uint64 {
	return mix(mix(mix(mix(noise.Seed)+noise.Example)+noise.Sample) + uint64(position))
}

// newLot takes the noise of token -1, in as many bits as an F32 holds.
func newLot(s lm.Sampling, key uint64) Lot {
	return Lot{s.Temperature, (float64(mix(key-golden)>>41) + 0.5) / (1 << 23)}
}

// Draw picks the token at a position of a reply: temperature first, then top-k, then top-p.
func Draw(l Logits, s lm.Sampling, noise lm.Noise, position int) int32 {
	if s.Temperature == 0 {
		return l.Top[0].Token
	}
	r := race{
		key:         noiseKey(noise, position),
		top:         float64(l.Top[0].Logit),
		temperature: s.Temperature,
		best:        math.Inf(-1),
	}
	nucleus := hasNucleus(s)
	if s.TopK == 0 && !nucleus {
		field, lot := Block{Logits: l.All}, newLot(s, r.key)
		if i := slices.IndexFunc(l.Blocks, func(b Block) bool { return b.Lot == lot }); i >= 0 {
			field = l.Blocks[i]
		}
		for i, logit := range field.Logits {
			r.enter(field.First+int32(i), logit)
		}
		return r.winner
	}

	var candidates []Candidate
	var mass float64
	switch {
	case s.TopK == 0:
		candidates, mass = r.likely(l.All, s.TopP)
	case s.TopK > MaxTop:
		candidates = best(l.All, s.TopK)
	default:
		candidates = l.Top[:min(s.TopK, len(l.Top))]
	}
	if nucleus {
		if s.TopK > 0 {
			for _, c := range candidates {
				mass += r.weight(c.Logit)
			}
		}
		candidates = r.reaching(candidates, s.TopP*mass)
	}
	for _, c := range candidates {
		r.enter(c.Token, c.Logit)
	}
	return r.winner
}

// race finds the winner of one draw.
type race struct {
	key              uint64
	top, temperature float64
	best             float64
	winner           int32
}

func (r *race) scaled(logit float32) float64 { return (float64(logit) - r.top) / r.temperature }

func (r *race) weight(logit float32) float64 { return math.Exp(r.scaled(logit)) }

func (r *race) enter(token int32, logit float32) {
	random, scaled := mix(r.key+uint64(token)*golden), r.scaled(logit)
	// The noise is at most -log(u), which u's leading zeros bound. Nearly every token stops here.
	if scaled+float64(bits.LeadingZeros64(random)+1)*math.Ln2 <= r.best {
		return
	}
	u := (float64(random>>12) + 0.5) / (1 << 52)
	if score := scaled - math.Log(-math.Log1p(-u)); score > r.best {
		r.best, r.winner = score, token
	}
}

// likely returns, best first, enough tokens to hold topP of the row's mass, and that whole mass.
func (r *race) likely(logits []float32, topP float64) (candidates []Candidate, mass float64) {
	negligible := (1 - topP) / float64(len(logits)) // all such tokens together are outside the nucleus
	for token, logit := range logits {
		weight := r.weight(logit)
		if mass += weight; weight > negligible {
			candidates = append(candidates, Candidate{int32(token), logit})
		}
	}
	SortBestFirst(candidates)
	return candidates, mass
}

// reaching is the fewest leading candidates whose weights reach mass.
func (r *race) reaching(candidates []Candidate, mass float64) []Candidate {
	for i, c := range candidates {
		if mass -= r.weight(c.Logit); mass <= 0 {
			return candidates[:i+1]
		}
	}
	return candidates
}

// best returns the k best tokens, best first.
func best(logits []float32, k int) []Candidate {
	var kept []Candidate
	floor := float32(math.Inf(-1))
	for token, logit := range logits {
		if logit > floor {
			kept = append(kept, Candidate{int32(token), logit})
		}
		if len(kept)/2 == k {
			SortBestFirst(kept)
			kept, floor = kept[:k], kept[k-1].Logit
		}
	}
	SortBestFirst(kept)
	return kept[:min(k, len(kept))]
}

const golden = 0x9E3779B97F4A7C15

// mix is one step of SplitMix64 (Steele, Lea and Flood 2014).
func mix(x uint64) uint64 {
	x += golden
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}
