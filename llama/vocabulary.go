package llama

// #include <llama.h>
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"unsafe"

	"tipster/engine/gguf"
)

// Kind says how a token comes to stand in a text.
type Kind uint8

// The kinds of token.
const (
	Ordinary Kind = iota
	Added         // matched whole wherever its text stands, such as <think>
	Control       // never made from text, such as <|im_end|>
	Unused        // pads the embedding matrix
)

// Token is one entry of a vocabulary.
type Token struct {
	Bytes string // not always whole characters; a control token's are its name
	Kind  Kind
	Ends  bool // libllama takes it for the end of a reply
}

// Vocabulary is a model's tokenizer, without its weights. It is safe for concurrent use.
type Vocabulary struct {
	Tokens    []Token // by id; do not change it
	AddsBOS   bool    // a text starts with the BOS token
	AddsSpace bool    // a text starts with a space, as SentencePiece has it

	mutex sync.RWMutex
	model *C.struct_llama_model // nil once closed
}

// OpenVocabulary loads a file's vocabulary: byte-level BPE, or SentencePiece with byte fallback.
func OpenVocabulary(file *gguf.File) (*Vocabulary, error) {
	model, err := loadVocabulary(file)
	if errors.Is(err, errNoScratch) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("its vocabulary cannot be loaded: %w; use another build of the model, or its Hugging Face folder", err)
	}
	vocab := C.llama_model_get_vocab(model)
	v := &Vocabulary{
		Tokens:  make([]Token, C.llama_vocab_n_tokens(vocab)),
		AddsBOS: bool(C.llama_vocab_get_add_bos(vocab)),
		model:   model,
	}
	if C.llama_vocab_type(vocab) == C.LLAMA_VOCAB_TYPE_SPM {
		adds, set := file.Bool(keyAddSpace)
		v.AddsSpace = adds || !set
	}
	for id := range v.Tokens {
		v.Tokens[id] = readToken(vocab, C.llama_token(id))
	}
	// libllama also stops at these, which only have that meaning when filling in code.
	for _, id := range []C.llama_token{C.llama_vocab_fim_pad(vocab), C.llama_vocab_fim_rep(vocab), C.llama_vocab_fim_sep(vocab)} {
		if id != C.LLAMA_TOKEN_NULL && id != C.llama_vocab_eos(vocab) {
			v.Tokens[id].Ends = false
		}
	}
	if _, named := file.Int("tokenizer.ggml.eos_token_id"); !named {
		guess := &v.Tokens[C.llama_vocab_eos(vocab)] // a fixed id, whatever token has it
		guess.Ends = guess.Kind == Control
	}
	return v, nil
}

var errNoScratch = errors.New("a temporary file cannot be written (make room, or set TMPDIR)")

// loadVocabulary shows libllama a checked copy, so that nothing else in the file can reach its assertions.
func loadVocabulary(file *gguf.File) (*C.struct_llama_model, error) {
	checked, err := copyVocabulary(file)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "tipster-")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoScratch, err)
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "vocabulary.gguf")
	if err := checked.WriteFile(path); err != nil {
		return nil, fmt.Errorf("%w: %w", errNoScratch, err)
	}
	return loadModel(path, true)
}

func readToken(vocab *C.struct_llama_vocab, id C.llama_token) Token {
	piece := make([]byte, -C.llama_token_to_piece(vocab, id, nil, 0, 0, true))
	C.llama_token_to_piece(vocab, id, (*C.char)(unsafe.Pointer(unsafe.SliceData(piece))), C.int32_t(len(piece)), 0, true)
	token := Token{Bytes: string(piece), Ends: bool(C.llama_vocab_is_eog(vocab, id))}
	switch attributes := C.llama_vocab_get_attr(vocab, id); {
	case attributes&(C.LLAMA_TOKEN_ATTR_CONTROL|C.LLAMA_TOKEN_ATTR_UNKNOWN) != 0:
		token.Kind = Control
	case attributes&C.LLAMA_TOKEN_ATTR_UNUSED != 0:
		token.Kind = Unused
	case attributes&C.LLAMA_TOKEN_ATTR_USER_DEFINED != 0:
		token.Kind = Added
		if token.Bytes == fmt.Sprintf("[PAD%d]", id) { // how older converters wrote padding
			token.Kind = Unused
		}
	}
	return token
}

// Close frees the vocabulary. Tokens stays readable.
func (v *Vocabulary) Close() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	C.llama_model_free(v.model)
	v.model = nil
}
