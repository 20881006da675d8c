package convert

import "tipster/engine/gguf"

// shape is a model that Random can make.
type shape struct {
	config
	weights     gguf.Type
	paddingRows int // embedding rows past the last token
}

var (
	llama = architectures["LlamaForCausalLM"]
	qwen2 = architectures["Qwen2ForCausalLM"]
	qwen3 = architectures["Qwen3ForCausalLM"]
)

// shapes holds tiny models that between them have every feature, and published models' sizes.
var shapes = map[string]shape{
	"tiny-llama": {weights: gguf.F32, config: config{
		architecture: llama, Layers: 2, Hidden: 256, FeedForward: 512, Heads: 8, KVHeads: 2, HeadSize: 32,
		Vocabulary: 512, Context: 2048, TiedHead: true, NormEpsilon: 1e-5, rope: rope{Theta: 1e4}}},
	// Seven query heads to a key head, like Qwen2.5-0.5B. That cannot make a hidden size of 256.
	"tiny-qwen2": {weights: gguf.F32, paddingRows: 24, config: config{
		architecture: qwen2, Layers: 2, Hidden: 224, FeedForward: 512, Heads: 14, KVHeads: 2, HeadSize: 16,
		Vocabulary: 512, Context: 2048, TiedHead: true, NormEpsilon: 1e-6, rope: rope{Theta: 1e6}}},
	"tiny-qwen3": {weights: gguf.F32, config: config{
		architecture: qwen3, Layers: 2, Hidden: 256, FeedForward: 512, Heads: 8, KVHeads: 4, HeadSize: 64,
		Vocabulary: 512, Context: 2048, NormEpsilon: 1e-6, rope: rope{Theta: 1e6}}},
	// The self-check's: Qwen2.5-0.5B's heads, and a vocabulary of odd size that takes two levels of block maxima.
	"probe": {weights: gguf.BF16, paddingRows: 15, config: config{
		architecture: qwen3, Layers: 2, Hidden: 128, FeedForward: 256, Heads: 14, KVHeads: 2, HeadSize: 64,
		Vocabulary: 8320, Context: 2048, TiedHead: true, NormEpsilon: 1e-6, rope: rope{Theta: 1e6}}},

	"smollm2-135m": {weights: gguf.BF16, config: config{
		architecture: llama, Layers: 30, Hidden: 576, FeedForward: 1536, Heads: 9, KVHeads: 3, HeadSize: 64,
		Vocabulary: 49152, Context: 8192, TiedHead: true, NormEpsilon: 1e-5, rope: rope{Theta: 1e5}}},
	"smollm2-360m": {weights: gguf.BF16, config: config{
		architecture: llama, Layers: 32, Hidden: 960, FeedForward: 2560, Heads: 15, KVHeads: 5, HeadSize: 64,
		Vocabulary: 49152, Context: 8192, TiedHead: true, NormEpsilon: 1e-5, rope: rope{Theta: 1e5}}},
	"smollm2-1.7b": {weights: gguf.BF16, config: config{
		architecture: llama, Layers: 24, Hidden: 2048, FeedForward: 8192, Heads: 32, KVHeads: 32, HeadSize: 64,
		Vocabulary: 49152, Context: 8192, TiedHead: true, NormEpsilon: 1e-5, rope: rope{Theta: 1.3e5}}},
	"qwen2.5-0.5b": {weights: gguf.BF16, paddingRows: 271, config: config{
		architecture: qwen2, Layers: 24, Hidden: 896, FeedForward: 4864, Heads: 14, KVHeads: 2, HeadSize: 64,
		Vocabulary: 151936, Context: 32768, TiedHead: true, NormEpsilon: 1e-6, rope: rope{Theta: 1e6}}},
	"qwen3-0.6b": {weights: gguf.BF16, paddingRows: 267, config: config{
		architecture: qwen3, Layers: 28, Hidden: 1024, FeedForward: 3072, Heads: 16, KVHeads: 8, HeadSize: 128,
		Vocabulary: 151936, Context: 40960, TiedHead: true, NormEpsilon: 1e-6, rope: rope{Theta: 1e6}}},
}
