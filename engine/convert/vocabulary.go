package convert

import (
	"fmt"

	"tipster/engine/gguf"
)

// Token types, as llama.cpp numbers them.
const (
	normalToken      int32 = 1
	unknownToken     int32 = 2
	controlToken     int32 = 3
	userDefinedToken int32 = 4
	unusedToken      int32 = 5
	byteToken        int32 = 6
)

// vocabulary is a tokenizer in llama.cpp's terms.
type vocabulary struct {
	tokens []string
	types  []int32

	// A byte-level vocabulary has merges and a pre-tokenizer. A SentencePiece one has scores.
	merges       []string
	preTokenizer string
	scores       []float32

	composes       bool // text is put in Unicode NFC first, which llama.cpp does not do
	bos, pad, unk  *int32
	ends           []int32 // the first is the chat template's eos_token
	addBOS, addEOS bool
	template       string
}

// paddedVocabulary has an unused token for each row of the embedding, until real ones replace them.
func paddedVocabulary(size int) vocabulary {
	v := vocabulary{tokens: make([]string, size), types: make([]int32, size)}
	for id := range size {
		v.tokens[id], v.types[id] = fmt.Sprintf("[PAD%d]", id), unusedToken
	}
	return v
}

func (v vocabulary) describe(w *gguf.Writer) {
	if v.scores != nil {
		w.SetString("tokenizer.ggml.model", "llama")
		w.SetString("tokenizer.ggml.pre", "default")
		w.SetFloat32s("tokenizer.ggml.scores", v.scores)
		w.SetBool("tokenizer.ggml.add_space_prefix", true)
	} else {
		w.SetString("tokenizer.ggml.model", "gpt2")
		w.SetString("tokenizer.ggml.pre", v.preTokenizer)
		w.SetStrings("tokenizer.ggml.merges", v.merges)
	}
	w.SetStrings("tokenizer.ggml.tokens", v.tokens)
	w.SetInt32s("tokenizer.ggml.token_type", v.types)
	setID := func(role string, id *int32) {
		if id != nil {
			w.SetUint32("tokenizer.ggml."+role+"_token_id", uint32(*id))
		}
	}
	setID("bos", v.bos)
	setID("eos", &v.ends[0])
	setID("padding", v.pad)
	setID("unknown", v.unk)
	w.SetBool("tokenizer.ggml.add_bos_token", v.addBOS)
	w.SetBool("tokenizer.ggml.add_eos_token", v.addEOS)
	w.SetInt32s("tipster.end_token_ids", v.ends)
	if v.composes {
		w.SetString("tipster.normalizer", "NFC")
	}
	if v.template != "" {
		w.SetString("tokenizer.chat_template", v.template)
	}
}
