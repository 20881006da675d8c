package llama

/*
#include <stdlib.h>
#include <llama.h>
*/
import "C"

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unsafe"

	"tipster/internal/whole"
)

var fileTypes = map[string]C.enum_llama_ftype{
	"F16":    C.LLAMA_FTYPE_MOSTLY_F16,
	"BF16":   C.LLAMA_FTYPE_MOSTLY_BF16,
	"Q8_0":   C.LLAMA_FTYPE_MOSTLY_Q8_0,
	"Q4_0":   C.LLAMA_FTYPE_MOSTLY_Q4_0,
	"Q4_K_M": C.LLAMA_FTYPE_MOSTLY_Q4_K_M,
	"Q5_K_M": C.LLAMA_FTYPE_MOSTLY_Q5_K_M,
	"Q6_K":   C.LLAMA_FTYPE_MOSTLY_Q6_K,
}

// Quantize writes a copy of the model in as llama-quantize would. kind is F16, BF16, Q8_0, Q4_0,
// Q4_K_M, Q5_K_M or Q6_K. The K kinds fall back to other types for rows that are no multiple of 256.
func Quantize(in, out, kind string) error {
	fileType, known := fileTypes[kind]
	if !known {
		return fmt.Errorf("cannot quantize to %q; choose one of %s", kind, strings.Join(slices.Sorted(maps.Keys(fileTypes)), ", "))
	}
	if err := checkModel(in); err != nil {
		return err
	}
	return whole.Write(out, func(file *os.File) error {
		cIn, cOut := C.CString(in), C.CString(file.Name())
		defer C.free(unsafe.Pointer(cIn))
		defer C.free(unsafe.Pointer(cOut))
		params := C.llama_model_quantize_default_params()
		params.ftype = fileType
		if err := explained(func() bool { return C.llama_model_quantize(cIn, cOut, &params) == 0 }); err != nil {
			return fmt.Errorf("%s: %w", in, err)
		}
		return nil
	})
}
