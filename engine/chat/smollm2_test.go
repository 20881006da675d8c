package chat

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"tipster/internal/testmodel"
	"tipster/lm"
)

func TestIDsEqualTransformers(t *testing.T) {
	tokenizer := open(t, testmodel.Open(t, testmodel.Path(t, testmodel.Small)))
	golden, err := os.ReadFile("testdata/smollm2.jsonl")
	if err != nil || len(golden) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for line := range strings.Lines(string(golden)) {
		var c struct {
			lm.Input
			IDs []int32
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		if got := encode(t, tokenizer, c.Input); !slices.Equal(got, c.IDs) {
			t.Errorf("%.80q %.80q\n got %v\nwant %v", c.Text, c.Messages, got, c.IDs)
		}
	}
	if size, ends := tokenizer.Size(), tokenizer.EndTokens(); size != 49152 || tokenizer.Decode(ends) != "<|im_end|>" {
		t.Errorf("it has %d tokens, and ends at %v", size, ends)
	}
}

func BenchmarkOpen(b *testing.B) {
	file := testmodel.Open(b, testmodel.Path(b, testmodel.Small))
	for b.Loop() {
		open(b, file).Close()
	}
}

// BenchmarkEncodeStep encodes 16 prompts x 256 inputs, of about 250 tokens each, from a cold cache.
func BenchmarkEncodeStep(b *testing.B) {
	file := testmodel.Open(b, testmodel.Path(b, testmodel.Small))
	for name, layout := range map[string]func(prompt, input string) []lm.Message{
		"system": func(prompt, input string) []lm.Message { return []lm.Message{system(prompt), user(input)} },
		"user":   func(prompt, input string) []lm.Message { return []lm.Message{user(prompt + "\n\n" + input)} },
	} {
		var inputs []lm.Input
		for i := range 16 * 256 {
			prompt := strings.Repeat(fmt.Sprintf("Weigh each word of the review before you choose, by rule %d. ", i/256), 11)
			input := strings.Repeat(fmt.Sprintf("Reel %d of the film drags on, and the ending never quite arrives. ", i%256), 3)
			inputs = append(inputs, lm.Input{Messages: layout(prompt, input)})
		}
		b.Run(name, func(b *testing.B) {
			tokenizer, tokens := open(b, file), 0
			for b.Loop() {
				tokenizer.plain.cache, tokens = cache{}, 0
				for _, in := range inputs {
					tokens += len(encode(b, tokenizer, in))
				}
			}
			b.ReportMetric(float64(tokens/len(inputs)), "tokens/request")
		})
	}
}
