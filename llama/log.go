package llama

/*
#include <llama.h>

extern void tipsterLlamaLog(enum ggml_log_level level, char *text, void *data);
*/
import "C"

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

func init() {
	C.llama_log_set(C.ggml_log_callback(C.tipsterLlamaLog), nil) // also sets ggml's
}

var (
	explaining sync.Mutex
	firstError atomic.Pointer[string] // later ones only repeat that something failed
)

//export tipsterLlamaLog
func tipsterLlamaLog(level C.enum_ggml_log_level, text *C.char, _ unsafe.Pointer) {
	if level == C.GGML_LOG_LEVEL_ERROR {
		line := C.GoString(text)
		firstError.CompareAndSwap(nil, &line)
	}
}

// explained runs a libllama call, and turns its failure into the reason that it logged.
func explained(call func() (ok bool)) error {
	explaining.Lock()
	defer explaining.Unlock()
	firstError.Store(nil)
	if call() {
		return nil
	}
	line := firstError.Load()
	if line == nil {
		return errors.New("libllama failed and gave no reason")
	}
	reason := strings.TrimSpace(*line)
	if function, rest, found := strings.Cut(reason, ": "); found && !strings.Contains(function, " ") {
		reason = rest
	}
	return errors.New(reason)
}
