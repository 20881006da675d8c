package engine

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"tipster/engine/chat"
	"tipster/engine/gguf"
	"tipster/engine/nn"
	"tipster/engine/transformer"
	"tipster/internal/testmodel"
	"tipster/llama/ggml"
	"tipster/lm"
)

// These tests give a dry card the papers' work. Every graph is built, held to CUDA's rules and laid
// out by ggml's allocator, but nothing is computed.

func published(architecture string, layers, width, feedForward, queries, keyValues, vocabulary int) transformer.Config {
	return transformer.Config{
		Architecture: architecture, Width: width, FeedForward: feedForward, Vocabulary: vocabulary, Context: 32768, Epsilon: 1e-6,
		Heads:  nn.Heads{Layers: layers, Size: width / queries, Queries: queries, KeyValues: keyValues},
		Rotary: nn.Rotary{HeadSize: width / queries, Base: 1e6, Halves: architecture == "qwen2"},
	}
}

var publishedShapes = map[string]transformer.Config{
	"qwen2.5-0.5b": published("qwen2", 24, 896, 4864, 14, 2, 151665),
	"qwen2.5-1.5b": published("qwen2", 28, 1536, 8960, 12, 2, 151665),
	"smollm2-360m": published("llama", 32, 960, 2560, 15, 5, 49152),
}

// hollowFile is a GGUF of BF16 zeros that takes no room on disk.
func hollowFile(t testing.TB, c transformer.Config) *gguf.File {
	le := binary.LittleEndian
	var table []byte
	var count, size uint64
	add := func(name string, ins, outs int) {
		table = le.AppendUint32(append(le.AppendUint64(table, uint64(len(name))), name...), 2)
		table = le.AppendUint64(le.AppendUint64(table, uint64(ins)), uint64(outs))
		table = le.AppendUint64(le.AppendUint32(table, uint32(gguf.BF16)), size)
		count, size = count+1, size+uint64(2*ins*outs)
	}
	add("token_embd.weight", c.Width, c.Vocabulary)
	add("output_norm.weight", c.Width, 1)
	for i := range c.Heads.Layers {
		add(fmt.Sprintf("blk.%d.attn_norm.weight", i), c.Width, 1)
		add(fmt.Sprintf("blk.%d.ffn_norm.weight", i), c.Width, 1)
		for p := range transformer.Projections {
			ins, outs := c.Shape(p)
			if add(p.TensorName(i)+".weight", ins, outs); c.Architecture == "qwen2" && p <= transformer.V {
				add(p.TensorName(i)+".bias", outs, 1)
			}
		}
	}
	path, header := filepath.Join(t.TempDir(), "hollow.gguf"), le.AppendUint64(le.AppendUint64(le.AppendUint32([]byte("GGUF"), 3), count), 0)
	if err := os.WriteFile(path, append(header, table...), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, int64(size)+1<<20); err != nil {
		t.Fatal(err)
	}
	return must(gguf.Open(path))(t)
}

// dryCard answers every graph with random tokens and falling logits. CUDA's context takes some of its memory.
func dryCard(gigabytes uint64) *ggml.Pretence {
	random, tokens, logits := rand.New(rand.NewPCG(1, 1)), make([]int32, 1<<20), make([]float32, 1<<20)
	for i := range tokens {
		tokens[i], logits[i] = 20+random.Int32N(400), -float32(i%20)/4
	}
	return &ggml.Pretence{Memory: gigabytes<<30 - 5e8, After: func(node ggml.Tensor) {
		if n := min(node.Len(), 1<<19); node.Type() == ggml.I32 {
			node.Write(0, ggml.Bytes(tokens[random.IntN(1<<19):][:n]))
		} else {
			node.Write(0, ggml.Bytes(logits[:n]))
		}
	}}
}

// openDry loads a shape onto a dry card, with the tokenizer of another model.
func openDry(t testing.TB, card *ggml.Pretence, c transformer.Config, tokenizer string) *Model {
	where := pretended(card, gpuLimits.Rows, gpuLimits.Jobs)
	r := &resident{key: residentKey{placement: where}, file: hollowFile(t, c), context: c.Context, busy: new(sync.Mutex)}
	r.device = must(where.device.Open(1))(t)
	r.tokenizer = must(chat.Open(testmodel.Open(t, testmodel.Path(t, tokenizer))))(t)
	r.weights = must(r.loadWeights(t.Context(), c, where.format, nil))(t)
	t.Cleanup(r.free)
	return &Model{resident: r}
}

// paperStep is 16 tips x 32 problems x 8 samples. Each may take 1,024 tokens, and stops after about so many.
func paperStep(s lm.Sampling, tokens int) []lm.Request {
	var requests []lm.Request
	s.MaxTokens = 1024
	for i := range uint64(4096) {
		prompt := slices.Concat(randomTokens(0, 20), randomTokens(1+i/256, 150), randomTokens(17, 25), randomTokens(18+i/8%32, 100+int(i/8%3)))
		left := 1 + int(i*7919%uint64(2*tokens))
		requests = append(requests, lm.Request{
			Input: lm.Input{Tokens: prompt}, Sampling: s, Noise: lm.Noise{Example: i / 8 % 32, Sample: i % 8},
			Settled: func(reply string) bool { left--; return strings.Contains(reply, "</answer>") || left == 0 },
		})
	}
	return requests
}

var topK = lm.Sampling{Temperature: 0.6, TopK: 20, TopP: 0.95}

func paperUpdate(t *testing.T, l *learner, replies, prompt, reply int) {
	t.Helper()
	var sequences []lm.Sequence
	for i := range replies {
		sequences = append(sequences, weighted(randomTokens(0, prompt), randomTokens(uint64(i), reply/(1+i%3))))
	}
	must(l.Accumulate(t.Context(), sequences, 1))(t)
	must(l.Step(t.Context(), lm.AdamW{LearningRate: 1e-5, ClipNorm: 1}))(t)
}

func dryLearner(t *testing.T, m *Model) *learner {
	l := must(m.newLearner(lm.LoRA{Rank: 32, Alpha: 64, Targets: allTargets}))(t)
	t.Cleanup(l.Close)
	return l
}

func TestEveryPaperSizedGraphMeetsCUDAsRules(t *testing.T) {
	for name, c := range publishedShapes {
		t.Run(name, func(t *testing.T) {
			m := openDry(t, dryCard(80), c, "random:probe")
			l := dryLearner(t, m)
			for _, s := range []lm.Sampling{topK, {}, {Temperature: 1}, {Temperature: 1, TopK: 128}} {
				requests := paperStep(s, 2)
				requests[0].Logprobs = true
				must(l.Generate(t.Context(), requests))(t)
			}
			whole, long := paperStep(lm.Sampling{Temperature: 1, TopP: 0.9}, 1)[:2], sampled(randomTokens(1, 32000), 2, 0)
			must(m.Generate(t.Context(), append(whole, long)))(t)
			var questions []lm.Question
			for _, request := range paperStep(topK, 1) {
				questions = append(questions, lm.Question{Input: request.Input, Answers: []string{"a", "no"}})
			}
			must(m.Score(t.Context(), questions, 0.6))(t)
			paperUpdate(t, l, 6, 300, 1024)
		})
	}
}

func TestTrainingIsNotBoundByCUDAsGrids(t *testing.T) {
	l := dryLearner(t, openDry(t, dryCard(80), published("llama", 1, 2048, 64, 32, 32, 512), "random:tiny-llama"))
	paperUpdate(t, l, 2, 3000, 10)  // tokens x key/value heads
	paperUpdate(t, l, 16, 10, 7000) // reply tokens of one graph
}

func TestAStepSizesItselfToTheCard(t *testing.T) {
	for _, c := range []struct {
		shape            string
		gigabytes, slots int
	}{
		{"qwen2.5-0.5b", 8, 100}, {"qwen2.5-0.5b", 16, 400}, {"qwen2.5-0.5b", 24, 750}, {"qwen2.5-0.5b", 40, 1500}, {"qwen2.5-0.5b", 80, 3500},
		{"smollm2-360m", 8, 50}, {"qwen2.5-1.5b", 24, 150},
	} {
		t.Run(fmt.Sprint(c.shape, "/", c.gigabytes), func(t *testing.T) {
			card, config := dryCard(uint64(c.gigabytes)), publishedShapes[c.shape]
			student, teacher := openDry(t, card, config, "random:probe"), dryLearner(t, openDry(t, card, config, "random:probe"))
			paperUpdate(t, teacher, 16, 300, 1024)
			resident, training := card.Used, card.Workspace

			spare, cell := int(student.device.Spare()), student.weights.Backend.CellBytes(config.Heads)
			p := must(gpuPlan(config, cell, demand{jobs: 4096, tokens: 1320}, gpuLimits, spare))(t)
			card.Workspace = 0
			requests := paperStep(lm.Sampling{Temperature: 1}, 25)[:min(4096, 2*p.lanes*p.jobs)]
			requests[0] = sampled(make([]int32, 1270), 50, 0) // so that masks are as long as they can be
			must(student.Generate(t.Context(), requests))(t)
			planned := p.batchBytes(config, cell) + p.slots()*p.length*(8*maskBytes+copyBytes)
			t.Logf("resident %.2f GB, training %.2f; %+v: workspace %.2f of %.2f planned, peak %.2f",
				float64(resident)/1e9, float64(training)/1e9, p, float64(card.Workspace)/1e9, float64(planned)/1e9, float64(card.Peak)/1e9)
			if p.lanes*p.jobs < c.slots || int(card.Workspace) > planned || card.Peak < card.Memory*3/4 || card.Used != resident {
				t.Errorf("want %d slots, a workspace within the plan, most of the card in use, and all memory given back", c.slots)
			}
		})
	}
}

func TestAFewLongJobsDoNotStarveTheRest(t *testing.T) {
	card := dryCard(8)
	m := openDry(t, card, publishedShapes["qwen2.5-0.5b"], "random:probe")
	graphs, answer := 0, card.After
	card.After = func(node ggml.Tensor) { graphs++; answer(node) }
	requests := paperStep(topK, 2)[:200]
	must(m.Generate(t.Context(), requests))(t)
	alone := graphs
	requests = paperStep(topK, 2)[:200]
	requests[0].MaxTokens = 30000
	if must(m.Generate(t.Context(), requests))(t); graphs > 3*alone {
		t.Errorf("%d results were read with a long job, and %d without", graphs-alone, alone)
	}
	if _, err := gpuPlan(m.weights.Config, 12288, demand{jobs: 1, tokens: 30000}, gpuLimits, 5e8); err == nil || !strings.Contains(err.Error(), "0.50 GB to spare") {
		t.Errorf("error %v", err)
	}
}

// BenchmarkHostShare is all that a step costs but the device's own work. At 160,000 tokens a second, a token has 6,250 ns.
func BenchmarkHostShare(b *testing.B) {
	m := openDry(b, dryCard(80), publishedShapes["qwen2.5-0.5b"], testmodel.Small)
	cpuTime := func() int64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	for name, s := range map[string]lm.Sampling{"top-k": topK, "whole": {Temperature: 1}} {
		b.Run(name, func(b *testing.B) {
			before, began := m.Usage().GeneratedTokens, cpuTime()
			for b.Loop() {
				must(m.Generate(b.Context(), paperStep(s, 400)))(b)
			}
			tokens := float64(m.Usage().GeneratedTokens - before)
			b.ReportMetric(float64(b.Elapsed())/tokens, "ns/token")
			b.ReportMetric(float64(cpuTime()-began)/tokens, "cpu-ns/token")
		})
	}
}
