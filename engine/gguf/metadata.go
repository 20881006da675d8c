package gguf

import (
	"encoding/binary"
	"math"
)

// kind is the type of a metadata value, numbered as the format numbers it.
type kind uint32

const (
	kindUint8 kind = iota
	kindInt8
	kindUint16
	kindInt16
	kindUint32
	kindInt32
	kindFloat32
	kindBool
	kindString
	kindArray
	kindUint64
	kindInt64
	kindFloat64
)

// widths holds the size in bytes of every kind that has a fixed one.
var widths = map[kind]int{
	kindUint8: 1, kindInt8: 1, kindBool: 1,
	kindUint16: 2, kindInt16: 2,
	kindUint32: 4, kindInt32: 4, kindFloat32: 4,
	kindUint64: 8, kindInt64: 8, kindFloat64: 8,
}

var le = binary.LittleEndian

// value is a scalar, or an array of one kind. Numbers stay encoded until they are asked for.
type value struct {
	kind    kind
	array   bool
	encoded []byte
	strings []string
}

// integer decodes the integer that b starts with.
func (k kind) integer(b []byte) (int, bool) {
	switch k {
	case kindUint8:
		return int(b[0]), true
	case kindInt8:
		return int(int8(b[0])), true
	case kindUint16:
		return int(le.Uint16(b)), true
	case kindInt16:
		return int(int16(le.Uint16(b))), true
	case kindUint32:
		return int(le.Uint32(b)), true
	case kindInt32:
		return int(int32(le.Uint32(b))), true
	case kindUint64, kindInt64:
		n := int(le.Uint64(b))
		return n, n >= 0 || k == kindInt64
	}
	return 0, false
}

func (f *File) scalar(key string) (value, bool) {
	v, ok := f.metadata[key]
	return v, ok && !v.array
}

// String returns a string. Like every getter, it reports false for a missing key or another type.
func (f *File) String(key string) (string, bool) {
	if v, ok := f.scalar(key); ok && v.kind == kindString {
		return v.strings[0], true
	}
	return "", false
}

// Has reports whether the key is set, to a value of any type.
func (f *File) Has(key string) bool {
	_, set := f.metadata[key]
	return set
}

// Int returns an integer of any width.
func (f *File) Int(key string) (int, bool) {
	if v, ok := f.scalar(key); ok {
		return v.kind.integer(v.encoded)
	}
	return 0, false
}

// Float returns a floating-point number of either width.
func (f *File) Float(key string) (float64, bool) {
	switch v, ok := f.scalar(key); {
	case ok && v.kind == kindFloat32:
		return float64(math.Float32frombits(le.Uint32(v.encoded))), true
	case ok && v.kind == kindFloat64:
		return math.Float64frombits(le.Uint64(v.encoded)), true
	}
	return 0, false
}

// Bool returns a boolean.
func (f *File) Bool(key string) (truth, ok bool) {
	if v, ok := f.scalar(key); ok && v.kind == kindBool {
		return v.encoded[0] != 0, true
	}
	return false, false
}

// Strings returns an array of strings, which the caller must not change.
func (f *File) Strings(key string) ([]string, bool) {
	if v := f.metadata[key]; v.array && v.kind == kindString {
		return v.strings, true
	}
	return nil, false
}

// Ints returns an array of integers of any width.
func (f *File) Ints(key string) ([]int, bool) {
	v := f.metadata[key]
	if !v.array || v.kind == kindString {
		return nil, false
	}
	width := widths[v.kind]
	ints := make([]int, len(v.encoded)/width)
	for i := range ints {
		var ok bool
		if ints[i], ok = v.kind.integer(v.encoded[i*width:]); !ok {
			return nil, false
		}
	}
	return ints, true
}

// Float32s returns an array of F32.
func (f *File) Float32s(key string) ([]float32, bool) {
	v := f.metadata[key]
	if !v.array || v.kind != kindFloat32 {
		return nil, false
	}
	floats := make([]float32, len(v.encoded)/widths[kindFloat32])
	_, err := binary.Decode(v.encoded, le, floats)
	return floats, err == nil
}
