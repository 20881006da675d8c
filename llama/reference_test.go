package llama

import (
	"encoding/binary"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tipster/engine/gguf"
	"tipster/internal/testmodel"
)

const tiny = "random:tiny-llama"

func openReference(t *testing.T, model, adapter string) *Reference {
	t.Helper()
	r, err := OpenReference(model, adapter)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

// logits runs a decoder on the first tokens of a fixed sequence.
func logits(t *testing.T, r *Reference, length int) [][]float32 {
	t.Helper()
	tokens := make([]int32, length)
	for i := range tokens {
		tokens[i] = int32(i * 37 % 256)
	}
	rows, err := r.Logits(tokens)
	if err != nil || len(rows) != length {
		t.Fatalf("got %d rows for %d tokens, and error %v", len(rows), length, err)
	}
	return rows
}

// distance is the root mean square difference of the rows that a has.
func distance(a, b [][]float32) float64 {
	sum := 0.0
	for i, row := range a {
		for j, x := range row {
			sum += float64(x-b[i][j]) * float64(x-b[i][j])
		}
	}
	return math.Sqrt(sum / float64(len(a)*len(a[0])))
}

func TestLogitsDependOnEarlierTokensOnly(t *testing.T) {
	r := openReference(t, testmodel.Path(t, tiny), "")
	long := logits(t, r, referenceBatch+40)
	for _, length := range []int{1, 9, referenceBatch + 1} {
		if d := distance(logits(t, r, length), long); !(d < 1e-4) {
			t.Errorf("%d tokens are %v from the start of a longer sequence", length, d)
		}
	}
	// The sequence repeats itself in the second batch, which must still see the first.
	if d := distance(long[referenceBatch:], long); !(d > 0.1) {
		t.Errorf("the second batch is only %v from the first", d)
	}
}

func TestLogitsRefuseBadTokens(t *testing.T) {
	r := openReference(t, testmodel.Path(t, tiny), "")
	width := int32(len(logits(t, r, 1)[0]))
	for want, tokens := range map[string][]int32{
		"there are 0 tokens":       nil,
		"there are 1000000 tokens": make([]int32, 1_000_000),
		"token id -1":              {0, -1},
		"outside the vocabulary":   {width},
	} {
		_, err := r.Logits(tokens)
		wantError(t, err, want)
	}
	r.Close()
	_, err := r.Logits([]int32{0})
	wantError(t, err, "closed")
}

// writeAdapter writes a LoRA of rank 1 on a weight of the tiny model's shape, with every element x.
func writeAdapter(t *testing.T, weight string, x float32) string {
	t.Helper()
	query, _ := testmodel.Open(t, testmodel.Path(t, tiny)).Tensor("blk.0.attn_q.weight")
	w := gguf.NewWriter()
	w.SetString("general.type", "adapter")
	w.SetString("general.architecture", "llama")
	w.SetString("adapter.type", "lora")
	w.SetFloat32("adapter.lora.alpha", 1)
	for suffix, shape := range map[string][]int{".lora_a": {query.Shape[0], 1}, ".lora_b": {1, query.Shape[1]}} {
		w.AddTensor(weight+suffix, gguf.F32, shape, func(out io.Writer) error {
			return binary.Write(out, binary.LittleEndian, slices.Repeat([]float32{x}, shape[0]*shape[1]))
		})
	}
	path := filepath.Join(t.TempDir(), "adapter.gguf")
	if err := w.WriteFile(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnAdapterIsApplied(t *testing.T) {
	model := testmodel.Path(t, tiny)
	base := logits(t, openReference(t, model, ""), 12)
	zero := logits(t, openReference(t, model, writeAdapter(t, "blk.0.attn_q.weight", 0)), 12)
	tuned := logits(t, openReference(t, model, writeAdapter(t, "blk.0.attn_q.weight", 0.5)), 12)
	if same, changed := distance(zero, base), distance(tuned, base); !(same < 1e-5 && changed > 0.05) {
		t.Errorf("an adapter of zeros moves the logits by %v, and another by %v", same, changed)
	}
}

func TestWrongFilesAreRefused(t *testing.T) {
	model, stray := testmodel.Path(t, tiny), writeAdapter(t, "blk.99.attn_q.weight", 1)
	for want, paths := range map[string][2]string{
		"check the path":               {filepath.Join(t.TempDir(), "absent.gguf"), ""},
		"is an adapter, not a model":   {stray, ""},
		"is not an adapter":            {model, model},
		"does not exist in base model": {model, stray},
	} {
		_, err := OpenReference(paths[0], paths[1])
		wantError(t, err, want)
	}
}

func TestImpossibleHyperparametersAreRefused(t *testing.T) {
	sound := map[string]uint32{"context_length": 64, "embedding_length": 64, "feed_forward_length": 64, "block_count": 1, "attention.head_count": 4}
	open := func(change func(*gguf.Writer)) error {
		source := testmodel.BPE(t)
		source.SetString("general.architecture", "llama")
		source.SetFloat32("llama.attention.layer_norm_rms_epsilon", 1e-5)
		for key, n := range sound {
			source.SetUint32("llama."+key, n)
		}
		change(source.Writer)
		_, err := OpenReference(source.File(t).Path, "")
		return err
	}
	// Unchanged, the file gets as far as libllama, whose reason comes back from the log.
	wantError(t, open(func(*gguf.Writer) {}), "missing tensor 'token_embd.weight'")
	wantError(t, open(func(w *gguf.Writer) { w.SetString("llama.rope.scaling.type", "novel") }), `scaling "novel"`)
	wantError(t, open(func(w *gguf.Writer) { w.SetStrings(keyScores, []string{"1"}) }), "scores")
	for _, c := range []struct {
		key   string
		value uint32
		want  string
	}{
		{"block_count", 0, "0 layers"},
		{"block_count", 513, "513 layers"},
		{"attention.head_count", 0, "0 query heads"},
		{"attention.head_count_kv", 3, "3 key heads"},
		{"attention.key_length", 15, "15 wide"},
		{"attention.value_length", 8, "width of its values"},
		{"rope.dimension_count", 8, "rotates 8"},
		{"expert_count", 4, "0 of 4 experts"},
		{"expert_used_count", 2, "2 of 0 experts"},
	} {
		wantError(t, open(func(w *gguf.Writer) { w.SetUint32("llama."+c.key, c.value) }), c.want)
	}
}

func TestQuantize(t *testing.T) {
	model := testmodel.Path(t, tiny)
	exact := logits(t, openReference(t, model, ""), 12)
	// The logits' own spread is about 2.
	for kind, limit := range map[string]float64{"F16": 0.02, "BF16": 0.1, "Q8_0": 0.2, "Q6_K": 0.4, "Q5_K_M": 0.6, "Q4_K_M": 1, "Q4_0": 1} {
		out := filepath.Join(t.TempDir(), "out.gguf")
		if err := Quantize(model, out, kind); err != nil {
			t.Fatal(err)
		}
		if d := distance(logits(t, openReference(t, out, ""), 12), exact); !(d > 0 && d < limit) {
			t.Errorf("%s moves the logits by %v, want under %v", kind, d, limit)
		}
		if query, _ := testmodel.Open(t, out).Tensor("blk.0.attn_q.weight"); !strings.HasPrefix(kind, query.Type.String()) {
			t.Errorf("%s stores a weight as %v", kind, query.Type)
		}
	}
}

func TestAFailedQuantizeLeavesNoFile(t *testing.T) {
	folder := t.TempDir()
	small := filepath.Join(t.TempDir(), "small.gguf")
	wantError(t, Quantize(testmodel.Path(t, tiny), small, "Q3"), "choose one of")
	if err := Quantize(testmodel.Path(t, tiny), small, "Q8_0"); err != nil {
		t.Fatal(err)
	}
	wantError(t, Quantize(small, filepath.Join(folder, "out.gguf"), "Q4_0"), "requantizing")
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
