package llama

/*
#include <stdlib.h>
#include <gguf.h>
*/
import "C"

import (
	"slices"
	"unsafe"

	"tipster/engine/gguf"
)

// readFloats returns an array of F32 from a file's metadata, or nil if the key holds anything else.
func readFloats(file *gguf.File, key string) []float32 {
	cPath, cKey := C.CString(file.Path), C.CString(key)
	defer C.free(unsafe.Pointer(cPath))
	defer C.free(unsafe.Pointer(cKey))
	header := C.gguf_init_from_file(cPath, C.struct_gguf_init_params{no_alloc: true})
	if header == nil {
		return nil
	}
	defer C.gguf_free(header)
	i := C.gguf_find_key(header, cKey)
	if i < 0 || C.gguf_get_kv_type(header, i) != C.GGUF_TYPE_ARRAY || C.gguf_get_arr_type(header, i) != C.GGUF_TYPE_FLOAT32 {
		return nil
	}
	return slices.Clone(unsafe.Slice((*float32)(C.gguf_get_arr_data(header, i)), C.gguf_get_arr_n(header, i)))
}
