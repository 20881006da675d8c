package bench

import (
	"context"
	"fmt"

	"tipster/engine"
	"tipster/engine/endpoint"
)

// PeerResult is a server's time on the requests of a Result.
type PeerResult struct {
	Name string `json:"name"`
	*PeerTime
	Ratio float64 `json:"ratio,omitempty"` // its seconds over ours; only if it did the same work
	Note  string  `json:"note,omitempty"`  // why there is no ratio
	Error string  `json:"error,omitempty"`
}

// PeerTime describes a server's median pass, by its own counts.
type PeerTime struct {
	Seconds         float64 `json:"seconds"`
	PromptTokens    int64   `json:"prompt_tokens"`
	GeneratedTokens int64   `json:"generated_tokens"`
	DeliveredTokens int64   `json:"delivered_tokens"`
	Spread
}

// server counts as the engine does, though it does not tell what it computed.
type server struct{ *endpoint.Model }

func (s server) Usage() engine.Usage {
	usage := s.Model.Usage()
	return engine.Usage{PromptTokens: usage.PromptTokens, GeneratedTokens: usage.GeneratedTokens}
}

// Servable reports whether a server can do the workload.
func (r Result) Servable() bool {
	_, ok := r.workload.work.(grid)
	return ok
}

// TimePeer sends a server the warm-up and the requests of each of r's passes. A failure is part of
// the result. r must be Servable.
func (r Result) TimePeer(ctx context.Context, name string, model *endpoint.Model) PeerResult {
	g, result := r.workload.work.(grid), PeerResult{Name: name}
	passes := make([]Pass, len(r.passes))
	for i, ours := range r.passes {
		rng := r.workload.text(r.seed, i)
		requests := g.requests(rng)
		err := g.warmUp(ctx, server{model}, rng)
		if err == nil {
			passes[i], err = generate(ctx, server{model}, requests)
		}
		if err != nil {
			return PeerResult{Name: name, Error: err.Error()}
		}
		if result.Note == "" {
			result.Note = difference(ours, passes[i])
		}
	}
	median, spread := summarize(passes)
	result.PeerTime = &PeerTime{median.Seconds, median.PromptTokens, median.GeneratedTokens, median.PromptTokens + median.GeneratedTokens, spread}
	if result.Note == "" {
		result.Ratio = median.Seconds / r.Seconds
	}
	return result
}

// difference is empty if a peer delivered the tokens that we did.
func difference(ours, theirs Pass) string {
	switch {
	case theirs.PromptTokens == 0 && theirs.GeneratedTokens == 0:
		return "it gave no usage counts, so its work cannot be checked"
	case theirs.GeneratedTokens != ours.GeneratedTokens:
		return fmt.Sprintf("it generated %d tokens, not %d; it may not heed ignore_eos, or its context may be too short", theirs.GeneratedTokens, ours.GeneratedTokens)
	case theirs.PromptTokens != ours.PromptTokens:
		return fmt.Sprintf("it counted %d prompt tokens, not %d; it may have another model or chat template", theirs.PromptTokens, ours.PromptTokens)
	}
	return ""
}
