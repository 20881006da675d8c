package bench

import (
	"context"
	"math/rand/v2"
	"slices"

	"tipster/lm"
)

// update is one step of training a teacher: the reference's pass, the policy's, the gradient and
// AdamW, on random tokens after a shared prompt.
type update struct {
	replies, promptTokens, replyTokens int
}

func (u update) pass(ctx context.Context, s *session, rng *rand.Rand) (Pass, error) {
	model := s.model
	learner, err := model.NewLearner(lm.LoRA{Rank: 32, Alpha: 64, Targets: []string{"q", "k", "v", "o"}, Seed: rng.Uint64()})
	if err != nil {
		return Pass{}, err
	}
	defer learner.Close()
	vocabulary := model.Info().Vocabulary

	// The first update packs weights, and meets an adapter that is still zero.
	warmUp := update{replies: 2, promptTokens: 16, replyTokens: 16}
	if err := learn(ctx, learner, warmUp.sequences(rng, vocabulary)); err != nil {
		return Pass{}, err
	}
	sequences := u.sequences(rng, vocabulary)
	pass, err := timed(model, func() error { return learn(ctx, learner, sequences) })
	pass.Requests = u.replies
	pass.PromptTokens, pass.TrainedTokens = int64(u.replies*u.promptTokens), int64(u.replies*u.replyTokens)
	return pass, err
}

func learn(ctx context.Context, learner lm.Learner, sequences []lm.Sequence) error {
	if _, err := learner.Accumulate(ctx, sequences, 1); err != nil {
		return err
	}
	_, err := learner.Step(ctx, lm.AdamW{LearningRate: 1e-5, ClipNorm: 1})
	return err
}

func (u update) sequences(rng *rand.Rand, vocabulary int) []lm.Sequence {
	tokens := func(n int) []int32 {
		ids := make([]int32, n)
		for i := range ids {
			ids[i] = rng.Int32N(int32(vocabulary))
		}
		return ids
	}
	// No weight is zero, so that the trainer can skip none of the three terms.
	share := 1 / float64(u.replies*u.replyTokens)
	weights := slices.Repeat([]lm.Terms{{Logprob: -share, Entropy: -0.01 * share, KL: 0.01 * share}}, u.replyTokens)
	prompt := tokens(u.promptTokens)
	sequences := make([]lm.Sequence, u.replies)
	for i := range sequences {
		sequences[i] = lm.Sequence{Prompt: prompt, Reply: tokens(u.replyTokens), Weights: weights}
	}
	return sequences
}
