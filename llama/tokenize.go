package llama

// #include <llama.h>
import "C"

import (
	"errors"
	"slices"
	"strings"
	"unsafe"
)

// AppendTokens appends the tokens of plain text, in time linear in its length. It adds neither BOS
// nor a leading space, control tokens stay text, and invalid UTF-8 counts as U+FFFD.
func (v *Vocabulary) AppendTokens(ids []int32, text string) ([]int32, error) {
	v.mutex.RLock()
	defer v.mutex.RUnlock()
	if v.model == nil {
		return nil, errors.New("the vocabulary is closed")
	}
	vocab := C.llama_model_get_vocab(v.model)
	for window := range windows(strings.ToValidUTF8(text, "\uFFFD")) {
		ids = appendWindow(ids, vocab, window, len(window))
	}
	return ids, nil
}

func appendWindow(ids []int32, vocab *C.struct_llama_vocab, window string, room int) []int32 {
	ids = slices.Grow(ids, room)
	count := int(C.llama_tokenize(vocab,
		(*C.char)(unsafe.Pointer(unsafe.StringData(window))), C.int32_t(len(window)),
		(*C.llama_token)(unsafe.SliceData(ids[len(ids):cap(ids)])), C.int32_t(room), false, false))
	if count < 0 { // SentencePiece can spell a space with three bytes
		return appendWindow(ids, vocab, window, -count)
	}
	return ids[:len(ids)+count]
}
