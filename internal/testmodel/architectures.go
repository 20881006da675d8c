package testmodel

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"tipster/engine/gguf"
)

// Others names tiny models that only libllama computes: with a sliding window, recurrent, hybrid,
// with experts, and with LongRoPE.
var Others = []string{"gemma2", "mamba", "lfm2", "experts", "phi3"}

// ShortContext is the length past which phi3 rotates otherwise.
const ShortContext = 256

const (
	width  = 64
	heads  = 4
	layers = 2
)

// Other writes one of Others with random weights, the vocabulary of BPE, a context of 2,048 and a
// template. The changes come last.
func Other(t testing.TB, name string, changes ...func(*gguf.Writer)) string {
	t.Helper()
	m := &other{Vocabulary: BPE(t), architecture: strings.Replace(name, "experts", "llama", 1), random: rand.New(rand.NewPCG(1, 2))}
	m.SetString("general.architecture", m.architecture)
	m.SetString("tokenizer.chat_template", "{% for m in messages %}<|im_start|>{{ m.content }}<|im_end|>{% endfor %}<|im_start|>")
	m.SetFloat32(m.architecture+".attention.layer_norm_rms_epsilon", 1e-5)
	m.set("context_length", 2048)
	m.set("embedding_length", width)
	m.set("block_count", layers)
	m.set("feed_forward_length", 2*width)
	m.set("attention.head_count", heads)
	m.weights("token_embd.weight", width, len(m.Tokens))
	if name == "lfm2" {
		m.weights("token_embd_norm.weight", width) // its last norm, despite the name
	} else {
		m.weights("output_norm.weight", width)
	}
	layer := map[string]func(int){"gemma2": m.gemma2, "mamba": m.mamba, "lfm2": m.lfm2, "experts": m.experts, "phi3": m.phi3}[name]
	for i := range layers {
		m.prefix = fmt.Sprintf("blk.%d.", i)
		m.weights("attn_norm.weight", width)
		layer(i)
	}
	for _, change := range changes {
		change(m.Writer)
	}
	return m.File(t).Path
}

type other struct {
	*Vocabulary
	architecture, prefix string
	random               *rand.Rand
}

func (m *other) set(key string, n uint32) { m.SetUint32(m.architecture+"."+key, n) }

// weights keeps activations near 1.
func (m *other) weights(name string, shape ...int) {
	if strings.HasSuffix(name, "norm.weight") {
		m.tensor(m.prefix+name, 1, 0.3, shape...)
		return
	}
	m.tensor(m.prefix+name, 0, 2/math.Sqrt(float64(shape[0])), shape...)
}

// tensor draws uniformly, within spread of mean.
func (m *other) tensor(name string, mean, spread float64, shape ...int) {
	n := 1
	for _, length := range shape {
		n *= length
	}
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(mean + spread*(2*m.random.Float64()-1))
	}
	m.AddTensor(name, gguf.F32, shape, func(out io.Writer) error { return binary.Write(out, binary.LittleEndian, values) })
}

func (m *other) attention() {
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output"} {
		m.weights(name+".weight", width, width)
	}
}

func (m *other) mlp() {
	m.weights("ffn_norm.weight", width)
	m.weights("ffn_gate.weight", width, 2*width)
	m.weights("ffn_up.weight", width, 2*width)
	m.weights("ffn_down.weight", 2*width, width)
}

func (m *other) gemma2(int) {
	m.set("attention.sliding_window", 8)
	m.attention()
	m.mlp()
	m.weights("post_attention_norm.weight", width)
	m.weights("post_ffw_norm.weight", width)
}

func (m *other) mamba(int) {
	const inner, state, kernel, rank = 2 * width, 16, 4, 4
	m.set("attention.head_count", 0)
	m.set("ssm.conv_kernel", kernel)
	m.set("ssm.inner_size", inner)
	m.set("ssm.state_size", state)
	m.set("ssm.time_step_rank", rank)
	m.weights("ssm_in.weight", width, 2*inner)
	m.weights("ssm_conv1d.weight", kernel, inner)
	m.weights("ssm_conv1d.bias", inner)
	m.weights("ssm_x.weight", inner, rank+2*state)
	m.weights("ssm_dt.weight", rank, inner)
	m.weights("ssm_dt.bias", inner)
	m.tensor(m.prefix+"ssm_a", -0.1, 0.09, state, inner) // a slow decay, so that early tokens matter
	m.weights("ssm_d", inner)
	m.weights("ssm_out.weight", inner, width)
}

func (m *other) lfm2(layer int) {
	m.SetInt32s("lfm2.attention.head_count_kv", []int32{0, heads})
	m.set("shortconv.l_cache", 3)
	m.mlp()
	if layer == 0 {
		m.weights("shortconv.conv.weight", 3, width)
		m.weights("shortconv.in_proj.weight", width, 3*width)
		m.weights("shortconv.out_proj.weight", width, width)
		return
	}
	m.attention()
	m.weights("attn_q_norm.weight", width/heads)
	m.weights("attn_k_norm.weight", width/heads)
}

func (m *other) experts(int) {
	const experts = 4
	m.set("expert_count", experts)
	m.set("expert_used_count", 2)
	m.attention()
	m.weights("ffn_norm.weight", width)
	m.weights("ffn_gate_inp.weight", width, experts)
	m.weights("ffn_gate_exps.weight", width, 2*width, experts)
	m.weights("ffn_up_exps.weight", width, 2*width, experts)
	m.weights("ffn_down_exps.weight", 2*width, width, experts)
}

func (m *other) phi3(layer int) {
	if layer == 0 {
		m.set("rope.scaling.original_context_length", ShortContext)
		m.tensor("rope_factors_short.weight", 1, 0, width/heads/2)
		m.tensor("rope_factors_long.weight", 4, 2, width/heads/2)
	}
	m.weights("attn_qkv.weight", width, 3*width)
	m.weights("attn_output.weight", width, width)
	m.weights("ffn_norm.weight", width)
	m.weights("ffn_up.weight", width, 4*width)
	m.weights("ffn_down.weight", 2*width, width)
}
