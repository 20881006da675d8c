// Package bench times the engine, and OpenAI-compatible peers, on the kinds of work that learning a
// prompt is made of. Its text is seeded filler, since only the shape of the work decides the time.
package bench

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"tipster/lm"
)

// All is the name that stands for every workload that is not ForGPU.
const All = "all"

// Workload is a fixed amount of work.
type Workload struct {
	Name    string
	Summary string
	Default bool // run when no workload is named
	Large   bool // meant for a larger model than the others
	ForGPU  bool // takes hours on a CPU, so All leaves it out
	work    work
}

// work warms a model up, and then times one pass.
type work interface {
	pass(ctx context.Context, s *session, rng *rand.Rand) (Pass, error)
}

// Workloads lists every workload.
func Workloads() []Workload {
	labels := grid{prompts: 8, inputs: 64, input: sentence, sampling: greedy(2)}
	rollouts := grid{prompts: 4, inputs: 32, input: shortCountdown, sampling: sampled(128)}
	return []Workload{
		{Name: "labels", Summary: "8 prompts x 64 sentences, 2 greedy tokens each", Default: true, work: labels},
		{Name: "rollouts", Summary: "4 tips x 32 Countdown problems, 128 sampled tokens each", Default: true, work: rollouts},
		{Name: "update", Summary: "one LoRA update on 16 replies of 128 tokens after a prompt of 192", Default: true,
			work: update{replies: 16, promptTokens: 192, replyTokens: 128}},
		{Name: "long", Summary: "2 tips x 32 Countdown problems, 1,024 sampled tokens each",
			work: grid{prompts: 2, inputs: 32, input: shortCountdown, sampling: sampled(1024)}},
		{Name: "single", Summary: "one request of about 1,000 tokens, 256 sampled tokens", Large: true,
			work: grid{prompts: 1, inputs: 1, input: passage(847), sampling: sampled(256)}},
		{Name: "step", Summary: "16 tips x 256 Countdown problems, 32 sampled tokens each",
			work: grid{prompts: 16, inputs: 256, input: countdown, sampling: sampled(32)}},
		{Name: "paper-step", Summary: "step, with 384 sampled tokens each; for a GPU", ForGPU: true,
			work: grid{prompts: 16, inputs: 256, input: countdown, sampling: sampled(384)}},
		{Name: "long-prompts", Summary: "8 different prompts of 4,000 tokens, 16 greedy tokens each",
			work: grid{prompts: 8, inputs: 1, input: passage(3853), sampling: greedy(16)}},
		{Name: "shuffled", Summary: "labels, with its requests in random order", work: labels.with(shuffle)},
		{Name: "ragged", Summary: "rollouts, with replies of 4 to 256 tokens", work: rollouts.with(spreadLimits)},
		{Name: "labels-10x", Summary: "labels, with ten times the prompts", work: labels.times(10)},
		{Name: "first-token", Summary: "from opening a cached model to the first token of a short chat", work: firstToken{}},
	}
}

// Select returns the named workloads, each once, or the default ones if none is named.
func Select(names []string) ([]Workload, error) {
	all := Workloads()
	if len(names) == 0 {
		return slices.DeleteFunc(all, func(w Workload) bool { return !w.Default }), nil
	}
	known := make([]string, len(all))
	for i, workload := range all {
		known[i] = workload.Name
	}
	var selected []Workload
	taken := map[string]bool{}
	for _, name := range names {
		if name != All && !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown workload %q; use one of %s, or %s", name, strings.Join(known, ", "), All)
		}
		for _, workload := range all {
			if (name == All && !workload.ForGPU || name == workload.Name) && !taken[workload.Name] {
				selected, taken[workload.Name] = append(selected, workload), true
			}
		}
	}
	return selected, nil
}

// Requests are those of the first pass. There are none if the workload is not one call for replies,
// and then no peer can do it.
func (w Workload) Requests(seed uint64) []lm.Request {
	if g, ok := w.work.(grid); ok {
		return g.requests(w.text(seed, 0))
	}
	return nil
}

// text differs by workload as well as by pass, since a peer's cache outlasts both.
func (w Workload) text(seed uint64, pass int) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, w.Name, seed, pass))))
}
