package convert

import (
	"fmt"

	"tipster/engine/gguf"
)

// Hugging Face's names for the two tensors that may be tied.
const (
	embeddingName = "model.embed_tokens.weight"
	headName      = "lm_head.weight"
)

// parameter is one tensor that a model must have.
type parameter struct {
	source  string // Hugging Face's name
	name    string // llama.cpp's
	shape   []int  // in ggml's order: inputs, then outputs
	rotated bool   // its outputs go through the rotary embedding
}

// storedAs keeps a matrix in its type. ggml adds and multiplies only by F32 vectors.
func (p parameter) storedAs(weights gguf.Type) gguf.Type {
	if len(p.shape) == 1 {
		return gguf.F32
	}
	return weights
}

func (p parameter) rows() int {
	if len(p.shape) == 1 {
		return 1
	}
	return p.shape[1]
}

func (c config) parameters() []parameter {
	all := []parameter{{source: embeddingName, name: "token_embd.weight", shape: []int{c.Hidden, c.Vocabulary}}}
	for layer := range c.Layers {
		for _, p := range c.layerParameters() {
			p.source = fmt.Sprintf("model.layers.%d.%s", layer, p.source)
			p.name = fmt.Sprintf("blk.%d.%s", layer, p.name)
			all = append(all, p)
		}
	}
	all = append(all, parameter{source: "model.norm.weight", name: "output_norm.weight", shape: []int{c.Hidden}})
	if !c.TiedHead {
		all = append(all, parameter{source: headName, name: "output.weight", shape: []int{c.Hidden, c.Vocabulary}})
	}
	return all
}

func (c config) layerParameters() []parameter {
	queries, keys := c.Heads*c.HeadSize, c.KVHeads*c.HeadSize
	layer := []parameter{
		{"input_layernorm.weight", "attn_norm.weight", []int{c.Hidden}, false},
		{"self_attn.q_proj.weight", "attn_q.weight", []int{c.Hidden, queries}, true},
		{"self_attn.k_proj.weight", "attn_k.weight", []int{c.Hidden, keys}, true},
		{"self_attn.v_proj.weight", "attn_v.weight", []int{c.Hidden, keys}, false},
		{"self_attn.o_proj.weight", "attn_output.weight", []int{queries, c.Hidden}, false},
		{"post_attention_layernorm.weight", "ffn_norm.weight", []int{c.Hidden}, false},
		{"mlp.gate_proj.weight", "ffn_gate.weight", []int{c.Hidden, c.FeedForward}, false},
		{"mlp.up_proj.weight", "ffn_up.weight", []int{c.Hidden, c.FeedForward}, false},
		{"mlp.down_proj.weight", "ffn_down.weight", []int{c.FeedForward, c.Hidden}, false},
	}
	if c.architecture.qkvBias {
		layer = append(layer,
			parameter{"self_attn.q_proj.bias", "attn_q.bias", []int{queries}, true},
			parameter{"self_attn.k_proj.bias", "attn_k.bias", []int{keys}, true},
			parameter{"self_attn.v_proj.bias", "attn_v.bias", []int{keys}, false})
	}
	if c.architecture.qkNorm {
		layer = append(layer,
			parameter{"self_attn.q_norm.weight", "attn_q_norm.weight", []int{c.HeadSize}, true},
			parameter{"self_attn.k_norm.weight", "attn_k_norm.weight", []int{c.HeadSize}, true})
	}
	return layer
}
