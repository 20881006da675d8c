package llama

/*
#include <stdlib.h>
#include <llama.h>

static bool goes_on(float progress, void *stop) { return !__atomic_load_n((int32_t *)stop, __ATOMIC_RELAXED); }

static struct llama_model *load_on(const char *path, ggml_backend_dev_t device, bool gpu, void *stop) {
	ggml_backend_dev_t devices[] = {gpu ? device : NULL, NULL};
	struct llama_model_params params = llama_model_default_params();
	params.devices = devices;
	params.n_gpu_layers = gpu ? 1 << 16 : 0;
	params.progress_callback = goes_on;
	params.progress_callback_user_data = stop;
	return llama_model_load_from_file(path, params);
}
*/
import "C"

import (
	"context"
	"unsafe"

	"tipster/engine/gguf"
	"tipster/llama/ggml"
)

// Model is a model of any architecture that libllama can write text with, wholly on one device.
// It is not safe for concurrent use.
type Model struct {
	Context int
	// ShortContext, unless it is 0, is a LongRoPE model's first context. libllama rotates every
	// token otherwise in a Decoder that holds more tokens than that, however short the sequences.
	ShortContext int
	Vocabulary   int // padding included
	// What a decoder needs of memory: for each token, for each slot (a recurrent state), and for each
	// pair of a token and a batch's row.
	TokenBytes, SlotBytes, PairBytes int

	model  *C.struct_llama_model
	device *ggml.Device
	exact  bool
}

// OpenModel loads a model's weights as they are stored. With exact, its cache is F32 and it uses no flash attention.
func OpenModel(ctx context.Context, file *gguf.File, device *ggml.Device, exact bool) (*Model, error) {
	if err := checkWhole(file); err != nil {
		return nil, err
	}
	var size int64
	for _, t := range file.Tensors() {
		size += t.Size
	}
	if err := device.Afford("its weights", uint64(size)); err != nil {
		return nil, err
	}
	path := C.CString(file.Path)
	defer C.free(unsafe.Pointer(path))
	m := &Model{device: device, exact: exact, ShortContext: shortContext(file)}
	handle, stop := device.Handles()
	err := m.call(ctx, func() bool {
		m.model = C.load_on(path, C.ggml_backend_dev_t(handle), C.bool(device.GPU), stop)
		return m.model != nil
	})
	if err == nil {
		err = m.measure(ctx)
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func shortContext(file *gguf.File) int {
	if _, long := file.Tensor("rope_factors_long.weight"); !long {
		return 0
	}
	architecture, _ := file.String("general.architecture")
	n, set := file.Int(architecture + ".rope.scaling.original_context_length")
	if !set {
		n, _ = file.Int(architecture + ".context_length")
	}
	return n
}

// measure watches a sequence grow, which tells the cost of any kind of memory without knowing its layout.
func (m *Model) measure(ctx context.Context) error {
	if C.llama_model_has_encoder(m.model) || C.llama_model_is_diffusion(m.model) {
		return errWritesNoText
	}
	m.Context = int(C.llama_model_n_ctx_train(m.model))
	m.Vocabulary = int(C.llama_vocab_n_tokens(C.llama_model_get_vocab(m.model)))
	m.PairBytes = 12 // a mask or two, in F32 and F16
	if m.exact {
		m.PairBytes += 4 * int(C.llama_model_n_head(m.model))
	}
	d, err := m.NewDecoder(ctx, Size{Tokens: TokenMultiple, Rows: 1, Slots: 1})
	if err != nil {
		return err
	}
	defer d.Close()
	var sizes [2]int
	for position := range sizes {
		if _, err := d.Decode(ctx, []Row{{Position: position, Output: true}}); err != nil {
			return err
		}
		sizes[position] = int(C.llama_state_seq_get_size(d.context, 0))
	}
	m.TokenBytes = sizes[1] - sizes[0]
	m.SlotBytes = sizes[0] - m.TokenBytes
	return nil
}

func (m *Model) call(ctx context.Context, call func() (ok bool)) error {
	return m.device.Lend(ctx, func() error { return explained(call) })
}

// Close frees the model, after its decoders are closed.
func (m *Model) Close() {
	C.llama_model_free(m.model)
	m.model = nil
}
