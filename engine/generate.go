package engine

import (
	"cmp"
	"context"
	"fmt"

	"tipster/engine/chat"
	"tipster/engine/sampler"
	"tipster/engine/scheduler"
	"tipster/engine/transformer"
	"tipster/lm"
)

// Generate implements lm.Generator.
func (m *Model) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	return m.generate(ctx, requests, nil)
}

// Check implements lm.Checker.
func (m *Model) Check(ctx context.Context, requests []lm.Request) error {
	_, err := m.prompts(ctx, requests)
	return err
}

// CountTokens implements lm.Counter: the tokens of plain text, with no template and no BOS.
func (m *Model) CountTokens(text string) (int, error) { return m.tokenizer.Count(text) }

func (r *resident) prompts(ctx context.Context, requests []lm.Request) ([][]int32, error) {
	prompts := make([][]int32, len(requests))
	for i, request := range requests {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		prompt, err := r.encode(request.Input, 1)
		if err := cmp.Or(err, request.Validate()); err != nil {
			return nil, &lm.RequestError{Index: i, Err: err}
		}
		prompts[i] = prompt
	}
	return prompts, nil
}

func (r *resident) generate(ctx context.Context, requests []lm.Request, adapter transformer.Adapter) ([]lm.Reply, error) {
	prompts, err := r.prompts(ctx, requests)
	if err != nil {
		return nil, err
	}
	replies, jobs := make([]lm.Reply, len(requests)), make([]scheduler.Job, len(requests))
	for i, prompt := range prompts {
		replies[i].PromptIDs = prompt
		limit := min(requests[i].MaxTokens, r.context-len(prompt))
		jobs[i] = scheduler.Job{Prompt: prompt, MaxTokens: limit, Chooser: &writer{Request: &requests[i], reply: &replies[i], tokenizer: r.tokenizer, limit: limit}}
	}
	if err := r.run(ctx, jobs, graphRunner{adapter: adapter}); err != nil {
		return nil, err
	}
	for _, reply := range replies {
		r.promptTokens.Add(int64(len(reply.PromptIDs)))
		r.generatedTokens.Add(int64(len(reply.IDs)))
	}
	return replies, nil
}

// encode returns a prompt that leaves room for a reply of the given length.
func (r *resident) encode(in lm.Input, reply int) ([]int32, error) {
	prompt, err := r.tokenizer.Encode(in)
	if err == nil && len(prompt)+reply > r.context {
		return nil, fmt.Errorf("the prompt is %d tokens, which leaves no room for a reply in the model's context of %d; "+
			"shorten it or use a model with a longer context", len(prompt), r.context)
	}
	return prompt, err
}

// writer samples one reply.
type writer struct {
	*lm.Request
	reply     *lm.Reply
	tokenizer *chat.Tokenizer
	limit     int
	text      chat.Stream // only for Settled
}

func (w *writer) Want() sampler.Want {
	want := sampler.Needs(w.Sampling, w.Noise, len(w.reply.IDs))
	want.LogTotal = w.Logprobs
	return want
}

func (w *writer) Next(logits sampler.Logits) (int32, bool) {
	reply := w.reply
	token := sampler.Draw(logits, w.Sampling, w.Noise, len(reply.IDs))
	reply.IDs = append(reply.IDs, token)
	if w.Logprobs {
		reply.Logprobs = append(reply.Logprobs, logits.Logprob(token))
	}
	written := reply.IDs
	switch {
	case w.tokenizer.IsEnd(token) && !w.IgnoreEOS:
		reply.Finish, written = lm.Stop, written[:len(written)-1]
	case w.Settled != nil && w.Settled(w.text.Add(w.tokenizer, token)):
		reply.Finish = lm.Settled
	case len(written) == w.limit:
		reply.Finish = lm.Length
	default:
		return token, true
	}
	reply.Text = w.tokenizer.Decode(written)
	return token, false
}
