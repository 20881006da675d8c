// Package converttest builds a small Hugging Face model, for tests.
package converttest

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"
)

// Model is a folder's contents, to be changed freely before Files or Write.
type Model struct {
	Texts  map[string]string // by file name
	Shapes map[string][]int  // by tensor name; every number in a row, or item of a vector, is its index
	Dtype  string
	Shards int
}

// Llama has one layer, with two query heads and one key head of size 4, and a tied head.
func Llama() *Model {
	const layer = "model.layers.0."
	return &Model{
		Dtype: "BF16", Shards: 1,
		Shapes: map[string][]int{
			"model.embed_tokens.weight": {8, 8}, "model.norm.weight": {8},
			layer + "input_layernorm.weight": {8}, layer + "post_attention_layernorm.weight": {8},
			layer + "self_attn.q_proj.weight": {8, 8}, layer + "self_attn.k_proj.weight": {4, 8},
			layer + "self_attn.v_proj.weight": {4, 8}, layer + "self_attn.o_proj.weight": {8, 8},
			layer + "mlp.gate_proj.weight": {6, 8}, layer + "mlp.up_proj.weight": {6, 8}, layer + "mlp.down_proj.weight": {8, 6},
		},
		Texts: map[string]string{
			"config.json": `{"architectures": ["LlamaForCausalLM"], "num_hidden_layers": 1, "hidden_size": 8,
				"intermediate_size": 6, "num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 4, "vocab_size": 8,
				"max_position_embeddings": 8192, "rms_norm_eps": 0.5, "tie_word_embeddings": true, "eos_token_id": 3,
				"rope_theta": 100, "rope_scaling": null}`,
			"tokenizer.json": `{"normalizer": null, "post_processor": null,
				"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false, "use_regex": true},
				"model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]},
				"added_tokens": [{"id": 3, "content": "</s>", "special": true}, {"id": 4, "content": "<|turn|>"}, {"id": 5, "content": "<think>"}]}`,
			"tokenizer_config.json": `{"bos_token": null, "eos_token": "<|turn|>", "chat_template": "{{ messages }}"}`,
		},
	}
}

// Replace changes text that a file must hold.
func (m *Model) Replace(file, old, replacement string) {
	if !strings.Contains(m.Texts[file], old) {
		panic(fmt.Sprintf("%s does not hold %q", file, old))
	}
	m.Texts[file] = strings.Replace(m.Texts[file], old, replacement, 1)
}

// Files gives every file's contents by its name.
func (m *Model) Files() map[string][]byte {
	files := map[string][]byte{}
	var index []string
	names := slices.Sorted(maps.Keys(m.Shapes))
	for shard := range m.Shards {
		file, part := "model.safetensors", names[shard*len(names)/m.Shards:(shard+1)*len(names)/m.Shards]
		if m.Shards > 1 {
			file = fmt.Sprintf("model-%d.safetensors", shard+1)
		}
		files[file] = m.safetensors(part)
		for _, name := range part {
			index = append(index, fmt.Sprintf("%q: %q", name, file))
		}
	}
	if m.Shards > 1 {
		files["model.safetensors.index.json"] = fmt.Appendf(nil, `{"weight_map": {%s}}`, strings.Join(index, ","))
	}
	for name, text := range m.Texts {
		files[name] = []byte(text)
	}
	return files
}

// Write puts the files in a new folder.
func (m *Model) Write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, contents := range m.Files() {
		if err := os.WriteFile(filepath.Join(dir, name), contents, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (m *Model) safetensors(names []string) []byte {
	header := `{"__metadata__": {"format": "pt"}`
	var data []byte
	for _, name := range names {
		start, shape, columns := len(data), m.Shapes[name], 1
		if len(shape) == 2 {
			columns = shape[1]
		}
		for i := range shape[0] * columns {
			data = appendNumber(data, m.Dtype, float32(i/columns))
		}
		header += fmt.Sprintf(`, %q: {"dtype": %q, "shape": %s, "data_offsets": [%d, %d]}`,
			name, m.Dtype, strings.ReplaceAll(fmt.Sprint(shape), " ", ","), start, len(data))
	}
	header += "}"
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), data)
}

func appendNumber(data []byte, dtype string, x float32) []byte {
	switch dtype {
	case "BF16":
		return binary.LittleEndian.AppendUint16(data, uint16(math.Float32bits(x)>>16))
	case "F16":
		return binary.LittleEndian.AppendUint16(data, float16.Fromfloat32(x).Bits())
	}
	return binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
}
