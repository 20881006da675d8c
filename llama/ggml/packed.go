package ggml

/*
#include "kernels.h"
*/
import "C"

import "unsafe"

// Format is the number format of a tuned product.
type Format int

// The formats. Int8 has a scale for each block of a row, taken after a Hadamard rotation of the block.
const (
	FormatF32  Format = C.TIPSTER_F32
	FormatBF16 Format = C.TIPSTER_BF16
	FormatInt8 Format = C.TIPSTER_INT8
)

// PanelRows is how many rows of a matrix are packed at a time.
const PanelRows = C.TIPSTER_PANEL

func panels(n int) int { return (n + PanelRows - 1) / PanelRows }

func (f Format) rowBytes(ins int) int { return panels(ins) * PanelRows * (4 >> f) }

// tailBytes is what the blocks' scales and offsets add to a row.
func (f Format) tailBytes(ins int) int {
	words := f.rowBytes(ins) / 4
	block := int(C.block_words(C.tipster_format(f), C.int64_t(words)))
	return (words + block - 1) / block * 4 * C.TIPSTER_BLOCK_TAIL
}

// Packed is a frozen matrix in the layout that Tuned.Product reads.
type Packed struct {
	Format    Format
	Ins, Outs int
	panels    Tensor
	smoothing []float32
	factors   Tensor // the same, for Narrow
}

// Packed declares a matrix in a CPU's buffer, as two tensors. After Allocate, PackRows or PackColumns
// fills it. Smoothing is optional, and only for int8: it multiplies each input and divides its weights.
func (b *Buffer) Packed(f Format, ins, outs int, smoothing []float32) Packed {
	p := Packed{Format: f, Ins: ins, Outs: outs, smoothing: smoothing}
	p.panels = b.Tensor(I8, (f.rowBytes(ins)+f.tailBytes(ins))*PanelRows, panels(outs))
	if smoothing != nil {
		p.factors = b.Tensor(F32, ins)
	}
	return p
}

// PackRows sets the weights of up to PanelRows outputs, starting at a multiple of PanelRows.
func (p Packed) PackRows(first int, rows []float32) {
	if first == 0 && p.smoothing != nil {
		p.factors.Write(0, Bytes(p.smoothing))
	}
	p.pack(rows, len(rows)/p.Ins, p.Ins, p.Ins, 1, first/PanelRows, 0)
}

// PackColumns is PackRows for inputs, each given as its weights for every output. It is not for int8.
func (p Packed) PackColumns(first int, columns []float32) {
	for out := 0; out < p.Outs; out += PanelRows {
		p.pack(columns[out:], min(PanelRows, p.Outs-out), len(columns)/p.Outs, 1, p.Outs, out/PanelRows, p.Format.rowBytes(first)*PanelRows)
	}
}

func (p Packed) pack(src []float32, outs, ins, outStride, inStride, panel, offset int) {
	C.tipster_pack(C.tipster_format(p.Format), (*C.float)(&src[0]), C.int64_t(outs), C.int64_t(ins), C.int64_t(outStride), C.int64_t(inStride),
		(*C.float)(unsafe.SliceData(p.smoothing)), unsafe.Add(p.panels.c.data, panel*int(p.panels.c.nb[1])+offset))
}

// TrainingFormat is the fastest floating-point format of this CPU.
func TrainingFormat() Format {
	if FormatBF16.Supported() {
		return FormatBF16
	}
	return FormatF32
}
