package convert

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"

	"tipster/engine/convert/converttest"
	"tipster/engine/gguf"
)

const attention = "model.layers.0.self_attn."

type edit = func(*converttest.Model)

func replace(file, old, replacement string) edit {
	return func(m *converttest.Model) { m.Replace(file, old, replacement) }
}

func setting(json string) edit { return replace(configName, `"rope_scaling": null`, json) }

func class(name string) edit { return replace(configName, "Llama", name) }

func text(file, contents string) edit {
	return func(m *converttest.Model) { m.Texts[file] = contents }
}

func tensor(name string, shape ...int) edit {
	return func(m *converttest.Model) { m.Shapes[name] = shape }
}

func shards(n int) edit { return func(m *converttest.Model) { m.Shards = n } }

func dtype(name string) edit { return func(m *converttest.Model) { m.Dtype = name } }

func without(name string) edit {
	return func(m *converttest.Model) {
		delete(m.Texts, name)
		delete(m.Shapes, name)
	}
}

func all(edits ...edit) edit {
	return func(m *converttest.Model) {
		for _, e := range edits {
			e(m)
		}
	}
}

var (
	asQwen2 = all(class("Qwen2"), tensor(attention+"q_proj.bias", 8), tensor(attention+"k_proj.bias", 4), tensor(attention+"v_proj.bias", 4))
	asQwen3 = all(class("Qwen3"), tensor(attention+"q_norm.weight", 4), tensor(attention+"k_norm.weight", 4))
	untied  = replace(configName, `"tie_word_embeddings": true`, `"tie_word_embeddings": false`)
)

func folderWith(t *testing.T, edits ...edit) string {
	m := converttest.Llama()
	all(edits...)(m)
	return m.Write(t)
}

func open(t *testing.T, write func(out string) error) *gguf.File {
	t.Helper()
	out := filepath.Join(t.TempDir(), "model.gguf")
	if err := write(out); err != nil {
		t.Fatal(err)
	}
	f, err := gguf.Open(out)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

func converted(t *testing.T, edits ...edit) *gguf.File {
	t.Helper()
	return open(t, func(out string) error { return Folder(t.Context(), folderWith(t, edits...), out, nil) })
}

func numbers(t *testing.T, f *gguf.File, name string) (gguf.Tensor, []float32) {
	t.Helper()
	tensor, found := f.Tensor(name)
	data, err := io.ReadAll(f.Data(tensor))
	if !found || err != nil {
		t.Fatalf("no tensor %s: %v", name, err)
	}
	var values []float32
	for b := range slices.Chunk(data, int(tensor.Type.RowSize(1))) {
		switch tensor.Type {
		case gguf.F16:
			values = append(values, float16.Frombits(le.Uint16(b)).Float32())
		case gguf.BF16:
			values = append(values, math.Float32frombits(uint32(le.Uint16(b))<<16))
		default:
			values = append(values, math.Float32frombits(le.Uint32(b)))
		}
	}
	return tensor, values
}

// wantTensor compares a tensor's type, its shape, and the source's index of each row.
func wantTensor(t *testing.T, f *gguf.File, name, want string) {
	t.Helper()
	tensor, values := numbers(t, f, name)
	if got := fmt.Sprint(tensor.Type, tensor.Shape, slices.Compact(values)); got != want {
		t.Errorf("%s is %s, want %s", name, got, want)
	}
}

func wantMetadata(t *testing.T, f *gguf.File, want map[string]string) {
	t.Helper()
	for key, value := range want {
		answers := []string{fmt.Sprintln(f.String(key)), fmt.Sprintln(f.Int(key)), fmt.Sprintln(f.Float(key)),
			fmt.Sprintln(f.Bool(key)), fmt.Sprintln(f.Strings(key)), fmt.Sprintln(f.Ints(key))}
		if !slices.Contains(answers, value+" true\n") {
			t.Errorf("%s is not %s: %q", key, value, answers)
		}
	}
}

func wantRefusal(t *testing.T, dir, want string) {
	t.Helper()
	outDir := t.TempDir()
	err := Folder(t.Context(), dir, filepath.Join(outDir, "model.gguf"), nil)
	if err == nil || !strings.HasPrefix(err.Error(), dir) || !strings.Contains(err.Error()[len(dir):], want) {
		t.Errorf("got %v, want the folder and %q", err, want)
	}
	if left, _ := os.ReadDir(outDir); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
}

func TestLlamaKeepsItsTypeAndPairsRotatedRows(t *testing.T) {
	for name := range floatTypes {
		f := converted(t, dtype(name), tensor(attention+"rotary_emb.inv_freq", 2))
		wantTensor(t, f, "blk.0.attn_q.weight", name+" [8 8] [0 2 1 3 4 6 5 7]")
		wantTensor(t, f, "blk.0.attn_k.weight", name+" [8 4] [0 2 1 3]")
		wantTensor(t, f, "blk.0.attn_v.weight", name+" [8 4] [0 1 2 3]")
		wantTensor(t, f, "blk.0.ffn_up.weight", name+" [8 6] [0 1 2 3 4 5]")
		wantTensor(t, f, "output_norm.weight", "F32 [8] [0 1 2 3 4 5 6 7]")
		wantMetadata(t, f, map[string]string{
			"general.architecture": "llama", "llama.block_count": "1", "llama.context_length": "8192",
			"llama.embedding_length": "8", "llama.feed_forward_length": "6", "llama.attention.head_count": "2",
			"llama.attention.head_count_kv": "1", "llama.attention.key_length": "4", "llama.rope.dimension_count": "4",
			"llama.attention.layer_norm_rms_epsilon": "0.5", "llama.rope.freq_base": "100",
		})
	}
}

func TestQwenKeepsItsRowsInOrder(t *testing.T) {
	two := converted(t, asQwen2, setting(`"sliding_window": 16, "use_sliding_window": false`))
	wantMetadata(t, two, map[string]string{"general.architecture": "qwen2", "qwen2.block_count": "1"})
	wantTensor(t, two, "blk.0.attn_k.weight", "BF16 [8 4] [0 1 2 3]")
	wantTensor(t, two, "blk.0.attn_k.bias", "F32 [4] [0 1 2 3]")

	three := converted(t, asQwen3, setting(`"layer_types": ["full_attention"], "rope_parameters": {"rope_type": "default", "rope_theta": 64}`))
	wantMetadata(t, three, map[string]string{"general.architecture": "qwen3", "qwen3.rope.freq_base": "64"})
	wantTensor(t, three, "blk.0.attn_q_norm.weight", "F32 [4] [0 1 2 3]")
}

func TestMistralWithoutAWindowIsLlama(t *testing.T) {
	for _, window := range []string{"null", "8192"} {
		f := converted(t, class("Mistral"), setting(`"sliding_window": `+window))
		wantTensor(t, f, "blk.0.attn_k.weight", "BF16 [8 4] [0 2 1 3]")
	}
}

func TestHeadIsWrittenUnlessItRepeatsATiedEmbedding(t *testing.T) {
	for name, c := range map[string]struct {
		edit edit
		want bool
	}{
		"tied":              {all(), false},
		"tied, saved twice": {tensor(headName, 8, 8), false},
		"untied":            {all(untied, tensor(headName, 8, 8)), true},
	} {
		if _, got := converted(t, c.edit).Tensor("output.weight"); got != c.want {
			t.Errorf("%s: output.weight written: %t", name, got)
		}
	}

	dir := folderWith(t, tensor(headName, 8, 8))
	rewrite(t, filepath.Join(dir, weightsName), func(data []byte) []byte {
		data[8+le.Uint64(data)]++ // the head sorts first
		return data
	})
	if _, kept := open(t, func(out string) error { return Folder(t.Context(), dir, out, nil) }).Tensor("output.weight"); !kept {
		t.Error("a head that differs from the embedding was dropped")
	}
}

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, change(data), 0o644); err != nil {
		t.Fatal(err)
	}
}

func sameBytes(t *testing.T, a, b *gguf.File) bool {
	t.Helper()
	first, firstErr := os.ReadFile(a.Path)
	second, secondErr := os.ReadFile(b.Path)
	if err := errors.Join(firstErr, secondErr); err != nil {
		t.Fatal(err)
	}
	return slices.Equal(first, second)
}

func TestShardsGiveTheSameFile(t *testing.T) {
	if !sameBytes(t, converted(t), converted(t, shards(3))) {
		t.Error("one file and three shards convert differently")
	}
}

func TestLlama3RopeScaling(t *testing.T) {
	// The two frequencies, 1 and 0.1, turn context/2π and context/20π times.
	for context, want := range map[int][]float32{1000: {1, 1}, 50: {1, 8}, 160: {1, 1.7356}} {
		for _, key := range []string{"rope_scaling", "rope_parameters"} {
			f := converted(t, setting(fmt.Sprintf(`%q: {"rope_type": "llama3", "factor": 8, "low_freq_factor": 1,
				"high_freq_factor": 4, "original_max_position_embeddings": %d}`, key, context)))
			_, got := numbers(t, f, "rope_freqs.weight")
			if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-3 }) {
				t.Errorf("%s with a context of %d: divisors %v, want %v", key, context, got, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		edit edit
		want string
	}{
		"no config":        {without(configName), "no config.json"},
		"cut config":       {text(configName, `{"archi`), "cut off"},
		"no tokenizer":     {without(tokenizerName), "no tokenizer.json"},
		"no weights":       {shards(0), "download its weights"},
		"pickled weights":  {all(shards(0), text("pytorch_model.bin", "")), "only safetensors"},
		"PEFT adapter":     {all(shards(0), without(configName), text("adapter_config.json", "{}")), "merge_and_unload"},
		"GGUF files":       {all(shards(0), text("q4.gguf", "")), "one .gguf file"},
		"LFS pointer":      {text(weightsName, "version https://git-lfs.github.com/spec/v1"), "git lfs pull"},
		"empty weights":    {text(weightsName, ""), "cut off"},
		"shard elsewhere":  {all(shards(2), text(indexName, `{"weight_map": {"a": "../a.safetensors"}}`)), "not a file beside it"},
		"missing shard":    {all(shards(2), text(indexName, `{"weight_map": {"a": "a.safetensors"}}`)), "is missing"},
		"architecture":     {class("Gemma"), `"GemmaForCausalLM"`},
		"missing size":     {replace(configName, `"hidden_size": 8,`, ""), "hidden_size"},
		"absurd size":      {setting(`"vocab_size": 99999999999`), "vocab_size"},
		"uneven heads":     {setting(`"num_key_value_heads": 3`), "cannot share"},
		"wide qwen2 heads": {all(asQwen2, setting(`"head_dim": 8`)), "head_dim"},
		"activation":       {setting(`"hidden_act": "gelu"`), "gelu"},
		"yarn":             {setting(`"rope_scaling": {"type": "yarn", "factor": 4}`), `"yarn"`},
		"bare llama3 rope": {setting(`"rope_scaling": {"rope_type": "llama3"}`), "low_freq_factor"},
		"partial rope":     {setting(`"rope_parameters": {"partial_rotary_factor": 0.5}`), "partial_rotary_factor"},
		"Mistral's window": {class("Mistral"), "set max_position_embeddings to 4096"},
		"Qwen's window":    {all(asQwen2, setting(`"use_sliding_window": true, "sliding_window": 16`)), "sliding-window"},
		"windowed layers":  {all(asQwen3, setting(`"layer_types": ["sliding_attention"]`)), "sliding-window"},
		"quantized":        {setting(`"quantization_config": {"quant_method": "awq"}`), "quantized"},
		"integer weights":  {dtype("I32"), "type I32"},
		"unknown tensor":   {tensor(attention+"o_proj.bias", 8), "o_proj.bias has no place"},
		"missing tensor":   {without("model.norm.weight"), "lack model.norm.weight"},
		"missing head":     {untied, "lack lm_head.weight"},
		"wrong shape":      {tensor(attention+"k_proj.weight", 8, 4), "shape [8 4], but config.json calls for [4 8]"},
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, folderWith(t, c.edit), c.want) })
	}
}

func TestCutShardIsRefused(t *testing.T) {
	dir := folderWith(t, shards(2))
	for _, keep := range []func(int) int{func(n int) int { return n - 1 }, func(int) int { return 30 }, func(int) int { return 3 }} {
		rewrite(t, filepath.Join(dir, "model-2.safetensors"), func(data []byte) []byte { return data[:keep(len(data))] })
		wantRefusal(t, dir, "model-2.safetensors is cut off")
	}
}

func TestInterruptedConversionLeavesNothing(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	outDir := t.TempDir()
	err := Folder(ctx, folderWith(t), filepath.Join(outDir, "model.gguf"), func(_, _ int64) { interrupt() })
	if left, _ := os.ReadDir(outDir); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("got %v, and %v was left", err, left)
	}
}
