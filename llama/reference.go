package llama

/*
#include <stdlib.h>
#include <llama.h>

// Later releases replace the first with the second.
__attribute__((weak)) int32_t llama_set_adapter_lora(struct llama_context *, struct llama_adapter_lora *, float);
__attribute__((weak)) int32_t llama_set_adapters_lora(struct llama_context *, struct llama_adapter_lora **, size_t, float *);

static int32_t set_adapter(struct llama_context *context, struct llama_adapter_lora *adapter) {
	float scale = 1;
	if (llama_set_adapter_lora) {
		return llama_set_adapter_lora(context, adapter, scale);
	}
	return llama_set_adapters_lora(context, &adapter, 1, &scale);
}
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"
)

const referenceBatch = 256

// Reference is libllama's own decoder at its most exact: on the CPU, with an F32 cache and no flash
// attention. It is slow, and not safe for concurrent use.
type Reference struct {
	model   *C.struct_llama_model        // nil once closed
	adapter *C.struct_llama_adapter_lora // the model frees it
}

// OpenReference loads a model, with a LoRA adapter unless adapterPath is empty.
func OpenReference(modelPath, adapterPath string) (*Reference, error) {
	if err := checkModel(modelPath); err != nil {
		return nil, err
	}
	model, err := loadModel(modelPath, false)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", modelPath, err)
	}
	r := &Reference{model: model}
	if adapterPath != "" {
		if err := r.loadAdapter(adapterPath); err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

func (r *Reference) loadAdapter(path string) error {
	if err := checkAdapter(path); err != nil {
		return err
	}
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	err := explained(func() bool {
		r.adapter = C.llama_adapter_lora_init(r.model, cPath)
		return r.adapter != nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Logits returns a row for every position of tokens, starting from an empty cache.
func (r *Reference) Logits(tokens []int32) ([][]float32, error) {
	if r.model == nil {
		return nil, errors.New("the reference decoder is closed")
	}
	if limit := int(C.llama_model_n_ctx_train(r.model)); len(tokens) == 0 || len(tokens) > limit {
		return nil, fmt.Errorf("there are %d tokens; give 1 to %d", len(tokens), limit)
	}
	width := int32(C.llama_vocab_n_tokens(C.llama_model_get_vocab(r.model)))
	if i := slices.IndexFunc(tokens, func(id int32) bool { return id < 0 || id >= width }); i >= 0 {
		return nil, fmt.Errorf("token id %d is outside the vocabulary of %d", tokens[i], width)
	}
	runtime.LockOSThread() // OpenMP keeps a team for each thread that calls it
	defer runtime.UnlockOSThread()
	context, err := r.newContext(len(tokens))
	if err != nil {
		return nil, err
	}
	defer C.llama_free(context)
	var rows [][]float32
	for chunk := range slices.Chunk(tokens, int(C.llama_n_batch(context))) {
		batch := make([]Row, len(chunk))
		for i, token := range chunk {
			batch[i] = Row{Token: token, Position: len(rows) + i, Output: true}
		}
		logits, err := decode(context, batch, int(width))
		if err != nil {
			return nil, err
		}
		for _, row := range logits {
			rows = append(rows, slices.Clone(row))
		}
	}
	return rows, nil
}

func (r *Reference) newContext(length int) (context *C.struct_llama_context, err error) {
	params := contextParams(Size{Tokens: length, Rows: referenceBatch, Slots: 1}, runtime.GOMAXPROCS(0), true)
	err = explained(func() bool {
		context = C.llama_init_from_model(r.model, params)
		return context != nil && (r.adapter == nil || C.set_adapter(context, r.adapter) == 0)
	})
	if err != nil {
		C.llama_free(context)
		return nil, err
	}
	return context, nil
}

// Close frees the model.
func (r *Reference) Close() {
	C.llama_model_free(r.model)
	*r = Reference{}
}
