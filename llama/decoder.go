package llama

/*
#include <llama.h>

static bool must_stop(void *stop) { return __atomic_load_n((int32_t *)stop, __ATOMIC_RELAXED); }

static void stop_on(struct llama_context *context, void *stop) { llama_set_abort_callback(context, must_stop, stop); }
*/
import "C"

import (
	"context"
	"fmt"
	"unsafe"
)

const (
	// MaxSlots is the most sequences that libllama holds at once.
	MaxSlots = 256
	// TokenMultiple is what libllama rounds a cache up to.
	TokenMultiple = 256
)

// Size is the most that a Decoder holds.
type Size struct {
	Tokens int // of all slots together; a token that slots share counts once
	Rows   int // of one Decode
	Slots  int
}

// Decoder runs a model on many sequences, each in a numbered slot. It offers only what every kind
// of memory can do: copying part of a slot gives wrong results, and no error, for a recurrent model
// and for one whose window has slid.
type Decoder struct {
	model   *Model
	size    Size
	context *C.struct_llama_context
}

// Row is a token for the end of a slot.
type Row struct {
	Token          int32
	Slot, Position int
	Output         bool // its logits are wanted
}

// NewDecoder returns a decoder with every slot empty.
func (m *Model) NewDecoder(ctx context.Context, size Size) (*Decoder, error) {
	if size.Slots < 1 || size.Slots > min(MaxSlots, size.Rows) || size.Rows > size.Tokens {
		return nil, fmt.Errorf("libllama cannot run %d sequences in batches of %d and a cache of %d tokens", size.Slots, size.Rows, size.Tokens)
	}
	params := contextParams(size, m.device.Threads, m.exact)
	params.kv_unified = true // or a copy would duplicate the cache, and each slot would get an equal part of it
	d := &Decoder{model: m, size: size}
	err := m.call(ctx, func() bool {
		d.context = C.llama_init_from_model(m.model, params)
		return d.context != nil
	})
	if err == nil && C.llama_get_memory(d.context) == nil {
		err = errWritesNoText
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	_, stop := m.device.Handles()
	C.stop_on(d.context, stop)
	return d, nil
}

func contextParams(size Size, threads int, exact bool) C.struct_llama_context_params {
	params := C.llama_context_default_params()
	params.n_ctx, params.n_seq_max = C.uint32_t(size.Tokens), C.uint32_t(size.Slots)
	params.n_batch, params.n_ubatch = C.uint32_t(size.Rows), C.uint32_t(size.Rows)
	params.n_threads, params.n_threads_batch = C.int32_t(threads), C.int32_t(threads)
	params.swa_full = true // a smaller cache for windows could fill up before the other
	if exact {
		params.type_k, params.type_v = C.GGML_TYPE_F32, C.GGML_TYPE_F32
		params.flash_attn_type = C.LLAMA_FLASH_ATTN_TYPE_DISABLED
	}
	return params
}

// Copy makes an empty slot share all of another.
func (d *Decoder) Copy(from, to int) {
	C.llama_memory_seq_cp(C.llama_get_memory(d.context), d.slot(from), d.slot(to), -1, -1)
}

// Clear empties a slot.
func (d *Decoder) Clear(slot int) {
	C.llama_memory_seq_rm(C.llama_get_memory(d.context), d.slot(slot), -1, -1)
}

func (d *Decoder) slot(n int) C.llama_seq_id {
	if n < 0 || n >= d.size.Slots {
		panic(fmt.Sprintf("llama: slot %d of %d", n, d.size.Slots))
	}
	return C.llama_seq_id(n)
}

// Decode returns the logits of the rows that want them, which last until the next call. After an
// error the decoder can only be closed.
func (d *Decoder) Decode(ctx context.Context, rows []Row) (logits [][]float32, err error) {
	if len(rows) == 0 || len(rows) > d.size.Rows {
		return nil, fmt.Errorf("a batch has %d tokens; give 1 to %d", len(rows), d.size.Rows)
	}
	err = d.model.device.Lend(ctx, func() error {
		logits, err = decode(d.context, rows, d.model.Vocabulary)
		return err
	})
	return logits, err
}

func decode(context *C.struct_llama_context, rows []Row, vocabulary int) ([][]float32, error) {
	n := len(rows)
	batch := C.llama_batch_init(C.int32_t(n), 0, 1)
	defer C.llama_batch_free(batch)
	batch.n_tokens = C.int32_t(n)
	for i, row := range rows {
		unsafe.Slice(batch.token, n)[i] = C.llama_token(row.Token)
		unsafe.Slice(batch.pos, n)[i] = C.llama_pos(row.Position)
		unsafe.Slice(batch.n_seq_id, n)[i] = 1
		*unsafe.Slice(batch.seq_id, n)[i] = C.llama_seq_id(row.Slot)
		unsafe.Slice(batch.logits, n)[i] = 0
		if row.Output {
			unsafe.Slice(batch.logits, n)[i] = 1
		}
	}
	if err := explained(func() bool { return C.llama_decode(context, batch) == 0 }); err != nil {
		return nil, err
	}
	var logits [][]float32
	for i, row := range rows {
		if !row.Output {
			continue
		}
		first := (*float32)(C.llama_get_logits_ith(context, C.int32_t(i)))
		if first == nil {
			return nil, errWritesNoText
		}
		logits = append(logits, unsafe.Slice(first, vocabulary))
	}
	return logits, nil
}

// Close frees the decoder.
func (d *Decoder) Close() {
	C.llama_free(d.context)
	d.context = nil
}
