package convert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"tipster/engine/gguf"
)

// config is a model's sizes, under the names that config.json gives them.
type config struct {
	architecture architecture
	rope         rope

	Layers      int     `json:"num_hidden_layers"`
	Hidden      int     `json:"hidden_size"`
	FeedForward int     `json:"intermediate_size"`
	Heads       int     `json:"num_attention_heads"`
	KVHeads     int     `json:"num_key_value_heads"`
	HeadSize    int     `json:"head_dim"`
	Vocabulary  int     `json:"vocab_size"`
	Context     int     `json:"max_position_embeddings"`
	NormEpsilon float64 `json:"rms_norm_eps"`
	TiedHead    bool    `json:"tie_word_embeddings"`
}

// configFile is config.json, as transformers 4 or 5 writes it.
type configFile struct {
	config
	Activation       string           `json:"hidden_act"`
	Quantization     *json.RawMessage `json:"quantization_config"`
	SlidingWindow    *int             `json:"sliding_window"`
	UseSlidingWindow bool             `json:"use_sliding_window"`
	LayerTypes       []string         `json:"layer_types"`
	RopeTheta        float64          `json:"rope_theta"`
	RotaryShare      float64          `json:"partial_rotary_factor"`
	RopeScaling      *rope            `json:"rope_scaling"`    // transformers 4
	RopeParameters   *rope            `json:"rope_parameters"` // transformers 5
}

func readConfig(dir string) (config, error) {
	path := filepath.Join(dir, configName)
	// Other architectures give the same keys other types, so the name is read first.
	var named struct {
		Classes []string `json:"architectures"`
	}
	if err := readJSON(path, &named); err != nil {
		return config{}, err
	}
	arch, err := findArchitecture(named.Classes)
	if err != nil {
		return config{}, fmt.Errorf("%s: %w", path, err)
	}
	file := configFile{ // with transformers' defaults
		config:     config{architecture: arch, NormEpsilon: 1e-6},
		Activation: "silu", SlidingWindow: new(4096), RopeTheta: 10000, RotaryShare: 1,
	}
	if err := readJSON(path, &file); err != nil {
		return config{}, err
	}
	file.deriveOmitted()
	if err := cmp.Or(file.checkSizes(), file.checkFeatures(), file.rope.check(arch)); err != nil {
		return config{}, fmt.Errorf("%s: %w", path, err)
	}
	return file.config, nil
}

func (f *configFile) deriveOmitted() {
	f.KVHeads = cmp.Or(f.KVHeads, f.Heads)
	f.HeadSize = cmp.Or(f.HeadSize, f.architecture.usualHeadSize, f.Hidden/max(f.Heads, 1))
	f.rope = *cmp.Or(f.RopeScaling, f.RopeParameters, &rope{})
	f.rope.Type = cmp.Or(f.rope.Type, f.rope.OldType, plainRope)
	f.rope.Theta = cmp.Or(f.rope.Theta, f.RopeTheta)
	f.rope.RotaryShare = cmp.Or(f.rope.RotaryShare, f.RotaryShare)
}

func (c config) checkSizes() error {
	const restore = "restore the model's own config.json"
	for _, size := range []struct {
		key         string
		value, most int
	}{
		{"num_hidden_layers", c.Layers, 512}, // llama.cpp aborts above it
		{"hidden_size", c.Hidden, 1 << 20},
		{"intermediate_size", c.FeedForward, 1 << 20},
		{"num_attention_heads", c.Heads, 1 << 12},
		{"num_key_value_heads", c.KVHeads, 1 << 12},
		{"head_dim", c.HeadSize, 1 << 12},
		{"vocab_size", c.Vocabulary, 1 << 22},
		{"max_position_embeddings", c.Context, 1 << 30},
	} {
		if size.value < 1 || size.value > size.most {
			return fmt.Errorf("%s is %d or missing, and must be from 1 to %d; %s", size.key, size.value, size.most, restore)
		}
	}
	switch {
	case c.Heads%c.KVHeads != 0:
		return fmt.Errorf("%d attention heads cannot share %d key-value heads; %s", c.Heads, c.KVHeads, restore)
	case c.HeadSize%2 != 0:
		return fmt.Errorf("head_dim is %d, and must be even; %s", c.HeadSize, restore)
	case c.NormEpsilon < 0:
		return fmt.Errorf("rms_norm_eps is negative; %s", restore)
	case c.architecture.squareQuery && c.Heads*c.HeadSize != c.Hidden:
		return fmt.Errorf("llama.cpp cannot run a %s model whose head_dim is not hidden_size / num_attention_heads; use another model", c.architecture.name)
	}
	return nil
}

func (f *configFile) checkFeatures() error {
	windowed := f.architecture.windowed || f.UseSlidingWindow ||
		slices.ContainsFunc(f.LayerTypes, func(layer string) bool { return layer != "full_attention" })
	switch {
	case f.Quantization != nil:
		return errors.New("the weights are quantized (quantization_config); " + useUnquantized)
	case f.Activation != "silu" && f.Activation != "swish":
		return fmt.Errorf("hidden_act is %q, and only silu is supported; use another model", f.Activation)
	case windowed && f.SlidingWindow != nil && *f.SlidingWindow < f.Context:
		return fmt.Errorf("sliding-window attention is not supported; set max_position_embeddings to %d, within which the window has no effect, or use another model", *f.SlidingWindow)
	}
	return nil
}

// describe writes the metadata that llama.cpp builds the model from.
func (c config) describe(w *gguf.Writer, weights gguf.Type) {
	fileTypes := map[gguf.Type]uint32{gguf.F32: 0, gguf.F16: 1, gguf.BF16: 32} // enum llama_ftype
	prefix := c.architecture.name + "."
	w.SetString("general.architecture", c.architecture.name)
	w.SetString("general.type", "model")
	w.SetUint32("general.file_type", fileTypes[weights])
	w.SetUint32(prefix+"block_count", uint32(c.Layers))
	w.SetUint32(prefix+"context_length", uint32(c.Context))
	w.SetUint32(prefix+"embedding_length", uint32(c.Hidden))
	w.SetUint32(prefix+"feed_forward_length", uint32(c.FeedForward))
	w.SetUint32(prefix+"vocab_size", uint32(c.Vocabulary))
	w.SetUint32(prefix+"attention.head_count", uint32(c.Heads))
	w.SetUint32(prefix+"attention.head_count_kv", uint32(c.KVHeads))
	w.SetUint32(prefix+"attention.key_length", uint32(c.HeadSize))
	w.SetUint32(prefix+"attention.value_length", uint32(c.HeadSize))
	w.SetFloat32(prefix+"attention.layer_norm_rms_epsilon", float32(c.NormEpsilon))
	w.SetUint32(prefix+"rope.dimension_count", uint32(c.HeadSize))
	w.SetFloat32(prefix+"rope.freq_base", float32(c.rope.Theta))
}
