// Package llama binds libllama: a model's vocabulary, a batched decoder for any architecture, and a
// slow reference decoder and a quantizer that tests hold the engine against.
//
// A failed assertion or an uncaught exception in libllama ends the process, so every input is
// checked in Go first. The package also takes over the log of libllama and ggml: nothing reaches
// standard error, and a failed call returns the reason that was logged.
package llama

/*
#cgo CFLAGS: -I${SRCDIR}/../third_party/native/include
#cgo LDFLAGS: -L${SRCDIR}/../third_party/native/lib -lllama -lggml -lggml-base
#include <stdlib.h>
#include <llama.h>

static struct llama_model *load_on_cpu(const char *path, bool vocab_only) {
	static ggml_backend_dev_t no_devices[] = {NULL};
	struct llama_model_params params = llama_model_default_params();
	params.devices = no_devices;
	params.n_gpu_layers = 0;
	params.use_extra_bufts = false;
	params.vocab_only = vocab_only;
	return llama_model_load_from_file(path, params);
}
*/
import "C"

import "unsafe"

func loadModel(path string, vocabularyOnly bool) (model *C.struct_llama_model, err error) {
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	err = explained(func() bool {
		model = C.load_on_cpu(cPath, C.bool(vocabularyOnly))
		return model != nil
	})
	return model, err
}
