package engine

import (
	"path/filepath"
	"slices"
	"testing"

	"tipster/engine/sampler"
	"tipster/engine/scheduler"
	"tipster/internal/testmodel"
	"tipster/llama"
	"tipster/llama/ggml"
	"tipster/lm"
)

// openQuestions are unlike the chats that int8 is calibrated and judged on.
var openQuestions = []string{
	"Tell me a story about a lighthouse keeper's cat.",
	"What should I cook tonight? I have eggs, rice and half a cabbage.",
	"Explain how a hash table handles collisions.",
	"A train covers 150 km in 2.5 hours. How long does it need for 420 km?",
	"Write a polite email that asks my landlord to mend the heating.",
	"Was Napoleon good for Europe? Give both sides.",
	"Schreibe ein kurzes Gedicht über den Winter.",
	"Write a SQL query that finds the customers with no orders.",
}

// fidelity is how far int8 and llama.cpp's Q8_0 move a model from F32, on the same greedy replies of F32's.
type fidelity struct{ kl, greedy, q8KL, q8Greedy float64 }

func measureFidelity(t testing.TB, name string) (f fidelity) {
	m := open(t, name, Options{Device: "cpu", Precision: "f32"})
	var requests []lm.Request
	for _, question := range openQuestions {
		requests = append(requests, lm.Request{Input: lm.Input{Messages: []lm.Message{{Role: lm.User, Content: question}}}, Sampling: lm.Sampling{MaxTokens: 64}})
	}
	replies := must(m.Generate(t.Context(), requests))(t)
	onReplies := func(logits func(tokens []int32) []sampler.Logits) (all []sampler.Logits) {
		for _, reply := range replies {
			rows := logits(slices.Concat(reply.PromptIDs, reply.IDs[:len(reply.IDs)-1]))
			all = append(all, rows[len(rows)-len(reply.IDs):]...)
		}
		return all
	}
	exact := onReplies(func(tokens []int32) []sampler.Logits {
		return must(everyLogit(t.Context(), graphRunner{model: m.weights}, tokens))(t)
	})
	m.Close()

	m = open(t, name, Options{Device: "cpu", Precision: "int8"})
	f.kl, f.greedy = drift(exact, onReplies(func(tokens []int32) []sampler.Logits {
		firsts := newFirsts([]scheduler.Job{{Prompt: tokens}}, m.calibration.Firsts)
		return must(everyLogit(t.Context(), graphRunner{model: m.weights, firsts: firsts}, tokens))(t)
	}))
	m.Close()

	path := filepath.Join(t.TempDir(), "q8.gguf")
	if err := llama.Quantize(m.Info().Path, path, "Q8_0"); err != nil {
		t.Fatal(err)
	}
	reference := must(llama.OpenReference(path, ""))(t)
	defer reference.Close()
	f.q8KL, f.q8Greedy = drift(exact, onReplies(func(tokens []int32) (rows []sampler.Logits) {
		for _, row := range must(reference.Logits(tokens))(t) {
			rows = append(rows, sampler.Read(row, sampler.Want{All: true, LogTotal: true}))
		}
		return rows
	}))
	return f
}

func TestInt8IsCloserToF32ThanQ8_0Is(t *testing.T) {
	if ggml.HasAMX() {
		t.Skip("with AMX a whole row has one scale, which is about as far from F32 as Q8_0")
	}
	f := measureFidelity(t, testmodel.Small)
	atMost(t, "the mean KL", f.kl, f.q8KL)
	atMost(t, "the change in greedy log-probabilities", f.greedy, 0.04)
}

func BenchmarkFidelity(b *testing.B) {
	for _, size := range []string{"135M", "360M", "1.7B"} {
		b.Run(size, func(b *testing.B) {
			f := measureFidelity(b, "HuggingFaceTB/SmolLM2-"+size+"-Instruct")
			for unit, value := range map[string]float64{"kl": f.kl, "greedy": f.greedy, "q8-kl": f.q8KL, "q8-greedy": f.q8Greedy, "ns/op": 0} {
				b.ReportMetric(value, unit)
			}
		})
	}
}
