package convert

import (
	"math"
	"slices"
	"strings"
	"testing"

	"tipster/engine/gguf"
)

func random(t *testing.T, shape string) *gguf.File {
	t.Helper()
	return open(t, func(out string) error { return Random(t.Context(), shape, out, nil) })
}

func TestRandomRepeats(t *testing.T) {
	if !sameBytes(t, random(t, "tiny-llama"), random(t, "tiny-llama")) {
		t.Error("one shape gave two different files")
	}
}

func TestRandomWeightsHaveTheirScale(t *testing.T) {
	f := random(t, "tiny-qwen3")
	for name, want := range map[string][2]float64{"output.weight": {0, 0.125}, "blk.1.ffn_up.weight": {0, 0.0625}, "output_norm.weight": {1, 0.2}} {
		_, values := numbers(t, f, name)
		var squares float64
		for _, x := range values {
			squares += math.Pow(float64(x)-want[0], 2)
		}
		if got := math.Sqrt(squares / float64(len(values))); math.Abs(got/want[1]-1) > 0.1 {
			t.Errorf("%s spreads %v around %v, want %v", name, got, want[0], want[1])
		}
	}
	_, gate := numbers(t, f, "blk.0.ffn_gate.weight")
	if _, up := numbers(t, f, "blk.0.ffn_up.weight"); slices.Equal(gate, up) {
		t.Error("two tensors hold the same numbers")
	}
}

func TestShapesHaveThePublishedSizes(t *testing.T) {
	for name, want := range map[string]int{
		"smollm2-135m": 134_515_008, "smollm2-360m": 361_821_120, "smollm2-1.7b": 1_711_376_384,
		"qwen2.5-0.5b": 494_032_768, "qwen3-0.6b": 596_049_920,
	} {
		got := 0
		for _, p := range shapes[name].parameters() {
			got += p.shape[0] * p.rows()
		}
		if got != want {
			t.Errorf("%s has %d parameters, want %d", name, got, want)
		}
	}
}

func TestEveryShapeIsSound(t *testing.T) {
	for name, s := range shapes {
		if err := s.checkSizes(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		v := s.madeUpVocabulary()
		listed := map[string]bool{}
		for _, token := range v.tokens {
			listed[token] = true
		}
		if len(listed) != s.Vocabulary || v.tokens[' '] != "Ġ" || v.tokens['\n'] != "Ċ" || v.tokens[v.ends[0]] != "<|im_end|>" {
			t.Errorf("%s: %d distinct tokens, or one out of place", name, len(listed))
		}
		for _, m := range v.merges {
			if left, right, _ := strings.Cut(m, " "); !listed[left] || !listed[right] || !listed[left+right] {
				t.Fatalf("%s: the merge %q is not of tokens", name, m)
			}
		}
	}
}

func TestTinyQwen2HasQwensTraps(t *testing.T) {
	f := random(t, "tiny-qwen2")
	wantMetadata(t, f, map[string]string{"tipster.end_token_ids": "[485 483]", "qwen2.attention.head_count": "14"})
	types, _ := f.Ints("tokenizer.ggml.token_type")
	if got := types[482:489]; !slices.Equal(got, []int{1, 3, 3, 3, 4, 4, 5}) {
		t.Errorf("the last tokens' types are %v", got)
	}
}
