package report

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"tipster/teach"
)

// size is the shape of a made-up run.
type size struct{ steps, candidates, trainCalls, testRows, samples, replyWords int }

// largeRun writes a search in which each candidate is the child of the one before.
func largeRun(t testing.TB, z size) string {
	s, random := newScene(t), rand.New(rand.NewPCG(1, 2))
	words := func(n int) string {
		var text strings.Builder
		for range n {
			fmt.Fprintf(&text, "w%03d ", random.IntN(1000))
		}
		return text.String()
	}
	s.events, s.rows, s.rollouts, s.result.N = nil, nil, nil, z.testRows
	s.prompts = s.prompts[:1]
	for i := range z.candidates {
		s.prompts = append(s.prompts, prompt(fmt.Sprint(i), fmt.Sprint(i+1), words(100), object{"step": z.steps - i*z.steps/z.candidates, "chosen": i == 0, "n": 8, "split": "validation"}))
	}
	for i := range z.steps {
		event := step(i+1, random.Float64())
		for _, key := range []string{"best_reward", "best_score", "kl", "entropy", "tip_tokens", "frontier"} {
			event[key] = random.Float64()
		}
		event["tips"] = words(600)
		s.events = append(s.events, event)
	}
	for i := range z.testRows {
		s.rows = append(s.rows, object{"id": fmt.Sprint(i), "input": words(30), "target": fmt.Sprint("label ", i%77), "group": fmt.Sprint("group ", i%1000)})
	}
	s.write()
	encoder, err := zstd.NewWriter(nil)
	must(t, err)
	log := func(phase string, calls int, key func(i int) (prompt string, example, sample int)) {
		var file []byte
		var lines bytes.Buffer
		for i := range calls {
			prompt, example, sample := key(i)
			fmt.Fprintf(&lines, `{"step":1,"prompt":%q,"example":"%d","sample":%d,"output":"%s","finish":"stop","score":%d,"feedback":"The reply is \"no\", but the right label is \"yes\"."}`+"\n",
				prompt, example, sample, words(z.replyWords), random.IntN(2))
			if i%128 == 127 || i == calls-1 {
				file = encoder.EncodeAll(lines.Bytes(), file)
				lines.Reset()
			}
		}
		s.put("rollouts/"+phase+".jsonl.zst", file)
	}
	log(teach.Training, z.trainCalls, func(i int) (string, int, int) { return fmt.Sprint(i % z.candidates), i / z.candidates, 0 })
	log(teach.Testing, 2*z.testRows*z.samples, func(i int) (string, int, int) {
		return []string{"base", "0"}[i%2], i / 2 / z.samples, i / 2 % z.samples
	})
	return s.dir
}

func TestALargeRunSaysWhatIsLeftOut(t *testing.T) {
	b := build(t, largeRun(t, size{steps: 700, candidates: 1000, trainCalls: 4000, testRows: 200, samples: 1, replyWords: 1}))
	b.says("mean of up to 3 values", "30 largest of 77 labels", "of the 1,001 candidates", "999 changes", "leaves out 988 prompts", "These are the first 8")
	if len(b.page) > 1e6 {
		t.Errorf("the page has %d bytes", len(b.page))
	}
}

// BenchmarkMillionRollouts has the targets of 10 s and 5 MB. With TIPSTER_KEEP set to a folder, its runs
// are copied there, to time the command on.
func BenchmarkMillionRollouts(b *testing.B) {
	for _, c := range []struct {
		name string
		size
	}{
		{"many-candidates", size{steps: 5000, candidates: 50_000, trainCalls: 990_000, testRows: 5000, samples: 1, replyWords: 2}},
		{"few-candidates-long-replies", size{steps: 5000, candidates: 100, trainCalls: 968_000, testRows: 1000, samples: 16, replyWords: 100}},
		{"all-test", size{steps: 1, candidates: 1, testRows: 500_000, samples: 1, replyWords: 2}},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir := largeRun(b, c.size)
			if keep := os.Getenv("TIPSTER_KEEP"); keep != "" {
				must(b, os.CopyFS(keep+"/"+c.name, os.DirFS(dir)))
			}
			for b.Loop() {
				path, err := Write(b.Context(), dir)
				must(b, err)
				info, err := os.Stat(path)
				must(b, err)
				b.ReportMetric(float64(info.Size())/1e6, "MB")
			}
		})
	}
}
