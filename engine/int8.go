package engine

import (
	"context"
	"math"
	"strconv"

	"tipster/engine/nn"
	"tipster/engine/paging"
	"tipster/engine/sampler"
	"tipster/engine/scheduler"
	"tipster/engine/store"
	"tipster/engine/transformer"
	"tipster/llama/ggml"
	"tipster/lm"
)

// How far int8 may move a model, as means over the tokens of probeChat.
const (
	maxInt8KL = 0.005 // about what Q8_0 costs SmolLM2
	// In the best token's log-probability. The promise is 0.04, and open-ended replies can drift a third more than this chat.
	maxInt8Greedy = 0.03
)

// int8Verdicts names the remembered verdicts. It must change with the limits, the text or the rounding.
const int8Verdicts = "int8-1"

var probeChat = []lm.Message{
	{Role: lm.User, Content: "A bakery sells 48 rolls in the morning and half as many after noon. Each roll costs $2. How much does it take in a day?"},
	{Role: lm.Assistant, Content: "After noon it sells 48 / 2 = 24 rolls. In all, that is 48 + 24 = 72 rolls. At $2 each, the bakery takes in 72 * 2 = $144."},
	{Role: lm.User, Content: `Is this review positive or negative? "The kettle leaks, and nobody answered my emails."`},
	{Role: lm.Assistant, Content: "Negative. The customer says that the product is faulty and that the company did not reply."},
	{Role: lm.User, Content: "Write a Python function that counts the words in a string, and then explain why the sky is blue."},
	{Role: lm.Assistant, Content: "```python\ndef count_words(text):\n    return len(text.split())\n```\n\nSunlight is a mixture of all colours. " +
		"The molecules of the air scatter short wavelengths much more than long ones, so blue light reaches our eyes from every part of the sky."},
	{Role: lm.User, Content: "Thank you. Now say that in one sentence."},
}

// trustedFormat is int8 if the model stays faithful in it. Each model is measured once on a machine.
func (r *resident) trustedFormat(ctx context.Context, config transformer.Config) (ggml.Format, error) {
	verdict, err := store.Remember(int8Verdicts, r.key.sha256, func() (string, error) {
		kl, greedy, err := r.int8Drift(ctx, config)
		return strconv.FormatBool(kl <= maxInt8KL && greedy <= maxInt8Greedy), err
	})
	if verdict == "true" {
		return ggml.FormatInt8, err
	}
	return r.key.placement.format, err
}

func (r *resident) int8Drift(ctx context.Context, config transformer.Config) (kl, greedy float64, err error) {
	tokens, err := r.tokenizer.Encode(lm.Input{Messages: probeChat})
	if err != nil { // a base model has no template
		var text string
		for _, message := range probeChat {
			text += message.Content + "\n\n"
		}
		if tokens, err = r.tokenizer.Encode(lm.Input{Text: text}); err != nil {
			return 0, 0, err
		}
	}
	tokens = tokens[:min(len(tokens), config.Context, cpuLimits.Rows)]
	exact, err := r.everyLogit(ctx, config, r.key.placement.format, tokens)
	if err != nil {
		return 0, 0, err
	}
	rounded, err := r.everyLogit(ctx, config, ggml.FormatInt8, tokens)
	if err != nil {
		return 0, 0, err
	}
	for i, want := range exact {
		for token := range int32(len(want.All)) {
			kl += math.Exp(float64(want.Logprob(token))) * float64(want.Logprob(token)-rounded[i].Logprob(token))
		}
		best := want.Top[0].Token
		greedy += math.Abs(float64(want.Logprob(best) - rounded[i].Logprob(best)))
	}
	return kl / float64(len(exact)), greedy / float64(len(exact)), nil
}

// everyLogit loads the weights for just one pass, so that two formats are never in memory together.
func (r *resident) everyLogit(ctx context.Context, config transformer.Config, format ggml.Format, tokens []int32) ([]sampler.Logits, error) {
	weights, err := r.loadWeights(ctx, config, format)
	if err != nil {
		return nil, err
	}
	defer weights.Close()
	defer r.device.ReleaseWorkspace()
	cache, err := weights.Backend.NewCache(config.Heads, paging.Pages(len(tokens)))
	if err != nil {
		return nil, err
	}
	defer cache.Close()
	batch := scheduler.Batch{Tokens: tokens, Spans: []paging.Span{{Rows: len(tokens)}}}
	paging.NewPool(cache.Pages).Extend(&batch.Spans[0].Context, len(tokens))
	for row := 1; row < len(tokens); row++ { // see resident.run for the first
		batch.Outputs = append(batch.Outputs, scheduler.Output{Row: row, Want: sampler.Want{All: true, LogTotal: true}})
	}
	return graphRunner{model: weights, cache: cache, use: nn.Generating}.run(ctx, batch)
}
