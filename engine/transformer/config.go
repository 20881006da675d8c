package transformer

import (
	"fmt"
	"maps"
	"slices"

	"tipster/engine/gguf"
	"tipster/engine/nn"
	"tipster/llama/ggml"
)

// architecture is what a file's tensors and metadata do not say. Biases, query and key norms and a
// tied head are taken from the tensors that are there.
type architecture struct{ rotatesHalves bool }

var architectures = map[string]architecture{
	"llama": {},
	"qwen2": {rotatesHalves: true},
	"qwen3": {rotatesHalves: true},
}

// Architectures lists those that this package computes.
func Architectures() []string { return slices.Sorted(maps.Keys(architectures)) }

// UnsupportedError is about a model that may well be sound, but that this package does not compute.
type UnsupportedError struct{ Reason string }

func (e *UnsupportedError) Error() string { return e.Reason }

func unsupported(format string, args ...any) error {
	return &UnsupportedError{fmt.Sprintf(format, args...)}
}

// Config is a model's shape.
type Config struct {
	Architecture       string
	Width, FeedForward int
	Heads              nn.Heads
	Rotary             nn.Rotary
	Epsilon            float64
	Context            int
	Vocabulary         int // without padding rows, which thus can never be sampled
}

// Shape is the inputs and outputs of a projection.
func (c Config) Shape(p Projection) (ins, outs int) {
	switch p {
	case Q:
		return c.Width, c.Heads.Size * c.Heads.Queries
	case K, V:
		return c.Width, c.Heads.Size * c.Heads.KeyValues
	case O:
		return c.Heads.Size * c.Heads.Queries, c.Width
	case Down:
		return c.FeedForward, c.Width
	}
	return c.Width, c.FeedForward
}

// Widest is the width of a row of states or of queries, whichever is more.
func (c Config) Widest() int { return max(c.Width, c.Heads.Size*c.Heads.Queries) }

var projectionNames = [Projections]struct{ short, gguf string }{
	Q: {"q", "attn_q"}, K: {"k", "attn_k"}, V: {"v", "attn_v"}, O: {"o", "attn_output"},
	Gate: {"gate", "ffn_gate"}, Up: {"up", "ffn_up"}, Down: {"down", "ffn_down"},
}

func (p Projection) String() string { return projectionNames[p].short }

// TensorName is the projection's name in GGUF files, without ".weight".
func (p Projection) TensorName(layer int) string {
	return fmt.Sprintf("blk.%d.%s", layer, projectionNames[p].gguf)
}

// ReadConfig reads and checks a file's metadata. The Vocabulary is left for the caller to set.
func ReadConfig(file *gguf.File) (Config, error) {
	name, _ := file.String("general.architecture")
	arch, known := architectures[name]
	if !known {
		return Config{}, unsupported("its architecture is %q", name)
	}
	if experts, _ := file.Int(name + ".expert_count"); experts > 0 {
		return Config{}, unsupported("it is a mixture of %d experts", experts)
	}
	var err error
	size := func(key string, standard int) int {
		n, ok := file.Int(name + "." + key)
		if !ok && !file.Has(name+"."+key) {
			n = standard
		}
		if (n < 1 || n > 1<<24) && err == nil {
			err = fmt.Errorf("its %s.%s is missing or out of range; download or convert the model again", name, key)
		}
		return max(n, 1)
	}
	c := Config{Architecture: name, Width: size("embedding_length", 0), FeedForward: size("feed_forward_length", 0), Context: size("context_length", 0)}
	c.Heads = nn.Heads{Layers: size("block_count", 0), Queries: size("attention.head_count", 0)}
	c.Heads.KeyValues = size("attention.head_count_kv", c.Heads.Queries)
	c.Heads.Size = size("attention.key_length", c.Width/c.Heads.Queries)
	whole := size("attention.value_length", c.Heads.Size) == c.Heads.Size && size("rope.dimension_count", c.Heads.Size) == c.Heads.Size
	c.Rotary = nn.Rotary{HeadSize: c.Heads.Size, Base: 10000, Halves: arch.rotatesHalves}
	if key := name + ".rope.freq_base"; file.Has(key) {
		c.Rotary.Base, _ = file.Float(key)
	}
	c.Epsilon, _ = file.Float(name + ".attention.layer_norm_rms_epsilon")
	scaling, _ := file.String(name + ".rope.scaling.type")
	factor, _ := file.Float(name + ".rope.scaling.factor")
	oldFactor, _ := file.Float(name + ".rope.scale_linear")
	factor = max(factor, oldFactor)

	switch {
	case err != nil:
		return c, err
	case !(c.Epsilon > 0 && c.Epsilon < 1 && c.Rotary.Base > 1 && c.Rotary.Base < 1e30) || c.Heads.Queries%c.Heads.KeyValues != 0 || c.Heads.Layers > len(file.Tensors()):
		return c, fmt.Errorf("its %s metadata is not that of a working model; download or convert it again", name)
	case !whole || c.Heads.Size%ggml.HeadMultiple != 0:
		return c, unsupported("its attention heads are not wholly rotated and of one size that is a multiple of %d", ggml.HeadMultiple)
	case scaling != "none" && factor != 0 && factor != 1:
		return c, unsupported("it stretches its context by a factor of %g", factor)
	}
	return c, nil
}
