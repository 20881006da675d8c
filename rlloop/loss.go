package rlloop

import (
	"math"
	"slices"

	"tipster/lm"
)

// loss weighs each tip's tokens, as they were sampled, so that the Learner minimises
//
//	-mean over tips(advantage x sum of token log-probabilities)
//	+ klWeight x mean token KL - entropyWeight x mean token entropy
func loss(tips []Tip, advantages []float64, klWeight, entropyWeight float64) []lm.Sequence {
	tokens := countTokens(tips)
	sequences := make([]lm.Sequence, len(tips))
	for g, tip := range tips {
		weight := lm.Terms{Logprob: -advantages[g] / float64(len(tips)), KL: klWeight / tokens, Entropy: -entropyWeight / tokens}
		sequences[g] = lm.Sequence{
			Prompt:  tip.sampled.PromptIDs,
			Reply:   tip.sampled.IDs,
			Weights: slices.Repeat([]lm.Terms{weight}, len(tip.sampled.IDs)),
		}
	}
	return sequences
}

func countTokens(tips []Tip) (tokens float64) {
	for _, tip := range tips {
		tokens += float64(len(tip.sampled.IDs))
	}
	return tokens
}

func tokenMeans(sequences [][]lm.Terms) (entropy, kl float64) {
	tokens := slices.Concat(sequences...)
	for _, token := range tokens {
		entropy += token.Entropy / float64(len(tokens))
		kl += token.KL / float64(len(tokens))
	}
	return entropy, kl
}

// heldEntropy raises the entropy bonus as entropy falls below a share of the first step's. Under a
// fixed bonus a small teacher settles on one tip before it has found a good one. It goes by the
// previous step's entropy, so that a step needs only one pass through the teacher.
type heldEntropy struct {
	first, last float64
}

func (h *heldEntropy) observe(entropy float64) {
	if !(entropy > 0) || math.IsInf(entropy, 0) {
		return
	}
	if h.first == 0 {
		h.first = entropy
	}
	h.last = entropy
}

func (h *heldEntropy) weight(s Settings) float64 {
	target := s.EntropyTarget * h.first
	if target == 0 {
		return s.EntropyWeight
	}
	return max(s.EntropyWeight, s.EntropyGain*(1-h.last/target))
}
