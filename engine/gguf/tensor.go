package gguf

import (
	"fmt"
	"math"
)

// Type is a tensor's element type, numbered as ggml numbers it.
type Type uint32

// The types that hold plain floating-point numbers.
const (
	F32  Type = 0
	F16  Type = 1
	BF16 Type = 30
)

// layouts says how many elements a type packs into a block, and in how many bytes.
var layouts = map[Type]struct {
	name            string
	elements, bytes int
}{
	F32:  {"F32", 1, 4},
	F16:  {"F16", 1, 2},
	2:    {"Q4_0", 32, 18},
	3:    {"Q4_1", 32, 20},
	6:    {"Q5_0", 32, 22},
	7:    {"Q5_1", 32, 24},
	8:    {"Q8_0", 32, 34},
	9:    {"Q8_1", 32, 36},
	10:   {"Q2_K", 256, 84},
	11:   {"Q3_K", 256, 110},
	12:   {"Q4_K", 256, 144},
	13:   {"Q5_K", 256, 176},
	14:   {"Q6_K", 256, 210},
	15:   {"Q8_K", 256, 292},
	16:   {"IQ2_XXS", 256, 66},
	17:   {"IQ2_XS", 256, 74},
	18:   {"IQ3_XXS", 256, 98},
	19:   {"IQ1_S", 256, 50},
	20:   {"IQ4_NL", 32, 18},
	21:   {"IQ3_S", 256, 110},
	22:   {"IQ2_S", 256, 82},
	23:   {"IQ4_XS", 256, 136},
	24:   {"I8", 1, 1},
	25:   {"I16", 1, 2},
	26:   {"I32", 1, 4},
	27:   {"I64", 1, 8},
	28:   {"F64", 1, 8},
	29:   {"IQ1_M", 256, 56},
	BF16: {"BF16", 1, 2},
	34:   {"TQ1_0", 256, 54},
	35:   {"TQ2_0", 256, 66},
	39:   {"MXFP4", 32, 17},
}

func (t Type) String() string {
	if layout, ok := layouts[t]; ok {
		return layout.name
	}
	return fmt.Sprintf("type %d", uint32(t))
}

// RowSize is the bytes that a row of this many elements takes, or 0 for an unknown type.
func (t Type) RowSize(elements int) int64 {
	layout, ok := layouts[t]
	if !ok {
		return 0
	}
	return int64(elements/layout.elements) * int64(layout.bytes)
}

// Tensor describes one tensor of a file.
type Tensor struct {
	Name   string
	Type   Type
	Shape  []int // in ggml's order: the row length first
	Offset int64 // of the data, from the start of the file
	Size   int64 // of the data, in bytes
}

// Limits that ggml puts on a tensor.
const (
	maxDimensions = 4
	maxNameLength = 63
	maxElements   = math.MaxInt64 / 16 // so that no size in bytes overflows
)

// dataSize checks that ggml could hold the tensor, and returns the size of its data.
func (t Tensor) dataSize() (int64, error) {
	layout, known := layouts[t.Type]
	switch {
	case len(t.Name) > maxNameLength:
		return 0, fmt.Errorf("its name is longer than %d bytes", maxNameLength)
	case !known:
		return 0, fmt.Errorf("its element type (%d) is retired, or newer than this program", uint32(t.Type))
	case len(t.Shape) == 0 || len(t.Shape) > maxDimensions:
		return 0, fmt.Errorf("it has %d dimensions", len(t.Shape))
	case t.Shape[0]%layout.elements != 0:
		return 0, fmt.Errorf("its rows of %d are not whole %v blocks of %d", t.Shape[0], t.Type, layout.elements)
	}
	elements := 1
	for _, length := range t.Shape {
		if length < 1 || length > maxElements/elements {
			return 0, fmt.Errorf("its shape %v is impossible", t.Shape)
		}
		elements *= length
	}
	return t.Type.RowSize(elements), nil
}
