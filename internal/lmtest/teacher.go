package lmtest

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"sort"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"tipster/lm"
)

// CutOff at the end of a Teacher's tip makes the reply end for length.
const CutOff = "..."

// Teacher is a softmax over a list of tips, each one token, that learns by plain gradient descent on
// the loss that it is given. It is its own Learner. Untrained, it serves as a mutator.
type Teacher struct {
	Tips    []string
	Clock   *Clock
	PerStep time.Duration
	Refuse  map[int]bool // the steps, from 1, that are not finite

	Requests  []lm.Request
	Sequences []lm.Sequence
	Steps     int
	Closed    bool

	logits, gradient []float64
}

// Tips gives n different tips.
func Tips(n int) []string {
	tips := make([]string, n)
	for i := range tips {
		tips[i] = fmt.Sprint("Tip ", i)
	}
	return tips
}

// NewLearner starts with every tip equally likely.
func (t *Teacher) NewLearner(lm.LoRA) (lm.Learner, error) {
	t.logits, t.gradient = make([]float64, len(t.Tips)), make([]float64, len(t.Tips))
	return t, nil
}

// Policy gives each tip's probability.
func (t *Teacher) Policy() []float64 {
	if len(t.logits) != len(t.Tips) { // it has no adapter
		t.logits = make([]float64, len(t.Tips))
	}
	total, policy := floats.LogSumExp(t.logits), make([]float64, len(t.logits))
	for i, logit := range t.logits {
		policy[i] = math.Exp(logit - total)
	}
	return policy
}

// Generate draws a tip for each request, by its noise.
func (t *Teacher) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	t.Requests = append(t.Requests, requests...)
	cumulative := floats.CumSum(make([]float64, len(t.Tips)), t.Policy())
	replies := make([]lm.Reply, len(requests))
	for i, request := range requests {
		tip := min(sort.SearchFloat64s(cumulative, uniform(fmt.Sprint(request.Noise))), len(t.Tips)-1)
		if request.Temperature == 0 {
			tip = floats.MaxIdx(t.logits)
		}
		replies[i] = lm.Reply{Text: t.Tips[tip], Finish: lm.Stop, PromptIDs: []int32{-1}, IDs: []int32{int32(tip)}}
		if strings.HasSuffix(t.Tips[tip], CutOff) {
			replies[i].Finish = lm.Length
		}
	}
	return replies, ctx.Err()
}

// Measure gives each tip's terms, against a uniform reference.
func (t *Teacher) Measure(ctx context.Context, sequences []lm.Sequence, _ float64) ([][]lm.Terms, error) {
	policy := t.Policy()
	entropy := stat.Entropy(policy)
	terms := make([][]lm.Terms, len(sequences))
	for i, sequence := range sequences {
		terms[i] = []lm.Terms{{Logprob: math.Log(policy[sequence.Reply[0]]), Entropy: entropy, KL: math.Log(float64(len(policy))) - entropy}}
	}
	return terms, ctx.Err()
}

// Accumulate adds the exact gradient of the weighted terms.
func (t *Teacher) Accumulate(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	t.Sequences = append(t.Sequences, sequences...)
	policy := t.Policy()
	entropy := stat.Entropy(policy)
	for _, sequence := range sequences {
		weight := sequence.Weights[0]
		t.gradient[sequence.Reply[0]] += weight.Logprob
		for i, p := range policy {
			t.gradient[i] += -weight.Logprob*p - (weight.Entropy-weight.KL)*p*(math.Log(p)+entropy)
		}
	}
	return t.Measure(ctx, sequences, temperature)
}

// Step descends the gradient at the given rate.
func (t *Teacher) Step(_ context.Context, settings lm.AdamW) (float64, error) {
	defer clear(t.gradient)
	t.Steps++
	t.Clock.spend(t.PerStep)
	if t.Refuse[t.Steps] {
		return math.NaN(), lm.ErrNotFinite
	}
	floats.AddScaled(t.logits, -settings.LearningRate, t.gradient)
	return floats.Norm(t.gradient, 2), nil
}

// Save writes the logits as text.
func (t *Teacher) Save(path string) error {
	return os.WriteFile(path, fmt.Appendln(nil, t.logits), 0o666)
}

// Snapshot writes the logits exactly.
func (t *Teacher) Snapshot(w io.Writer) error { return binary.Write(w, binary.LittleEndian, t.logits) }

// Restore takes what Snapshot wrote.
func (t *Teacher) Restore(state []byte) error {
	_, err := binary.Decode(state, binary.LittleEndian, t.logits)
	return err
}

// Close sets Closed.
func (t *Teacher) Close() { t.Closed = true }
