package gguf

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"

	"tipster/internal/whole"
)

// Writer collects metadata and tensors, then writes them as one file. Setting a key again replaces
// its value. The same calls give the same bytes.
type Writer struct {
	keys     []string
	metadata map[string]value
	tensors  []Tensor
	sources  []func(io.Writer) error
}

// NewWriter returns a Writer with nothing in it.
func NewWriter() *Writer { return &Writer{metadata: map[string]value{}} }

func (w *Writer) set(key string, v value) {
	if _, seen := w.metadata[key]; !seen {
		w.keys = append(w.keys, key)
	}
	w.metadata[key] = v
}

// CopyMetadata sets every key of a file but its alignment, since a Writer has its own.
func (w *Writer) CopyMetadata(f *File) {
	for _, key := range slices.Sorted(maps.Keys(f.metadata)) {
		if key != "general.alignment" {
			w.set(key, f.metadata[key])
		}
	}
}

// SetString sets a string.
func (w *Writer) SetString(key, s string) {
	w.set(key, value{kind: kindString, strings: []string{s}})
}

// SetUint32 sets an unsigned integer, the type that llama.cpp wants for sizes and token ids.
func (w *Writer) SetUint32(key string, n uint32) {
	w.set(key, value{kind: kindUint32, encoded: le.AppendUint32(nil, n)})
}

// SetFloat32 sets a floating-point number.
func (w *Writer) SetFloat32(key string, x float32) {
	w.set(key, value{kind: kindFloat32, encoded: le.AppendUint32(nil, math.Float32bits(x))})
}

// SetBool sets a boolean.
func (w *Writer) SetBool(key string, truth bool) {
	encoded := []byte{0}
	if truth {
		encoded[0] = 1
	}
	w.set(key, value{kind: kindBool, encoded: encoded})
}

// SetStrings sets an array of strings.
func (w *Writer) SetStrings(key string, strings []string) {
	w.set(key, value{kind: kindString, array: true, strings: strings})
}

// SetInt32s sets an array of integers.
func (w *Writer) SetInt32s(key string, ints []int32) {
	v := value{kind: kindInt32, array: true}
	for _, n := range ints {
		v.encoded = le.AppendUint32(v.encoded, uint32(n))
	}
	w.set(key, v)
}

// SetFloat32s sets an array of floating-point numbers.
func (w *Writer) SetFloat32s(key string, floats []float32) {
	v := value{kind: kindFloat32, array: true}
	for _, x := range floats {
		v.encoded = le.AppendUint32(v.encoded, math.Float32bits(x))
	}
	w.set(key, v)
}

// AddTensor adds a tensor whose shape is in ggml's order. WriteFile calls data, which must write
// exactly the tensor's bytes.
func (w *Writer) AddTensor(name string, t Type, shape []int, data func(io.Writer) error) {
	w.tensors = append(w.tensors, Tensor{Name: name, Type: t, Shape: slices.Clone(shape)})
	w.sources = append(w.sources, data)
}

// WriteFile replaces path by rename, so that a failure leaves what was there before.
func (w *Writer) WriteFile(path string) error {
	if err := whole.Write(path, func(file *os.File) error { return w.encode(file) }); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func (w *Writer) encode(file io.Writer) error {
	header, err := w.header()
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(file, 1<<20)
	if _, err := buffer.Write(append(header, padding(int64(len(header)))...)); err != nil {
		return err
	}
	for i, t := range w.tensors {
		data := &countingWriter{Writer: buffer}
		if err := w.sources[i](data); err != nil {
			return fmt.Errorf("tensor %q: %w", t.Name, err)
		}
		if data.written != t.Size {
			return fmt.Errorf("tensor %q: %d bytes were written, but its shape needs %d", t.Name, data.written, t.Size)
		}
		if _, err := buffer.Write(padding(t.Size)); err != nil {
			return err
		}
	}
	return buffer.Flush()
}

// header also works out each tensor's size.
func (w *Writer) header() ([]byte, error) {
	b := le.AppendUint32([]byte(magic), version)
	b = le.AppendUint64(le.AppendUint64(b, uint64(len(w.tensors))), uint64(len(w.keys)))
	for _, key := range w.keys {
		b = appendValue(appendString(b, key), w.metadata[key])
	}
	var offset int64
	named := map[string]bool{}
	for i := range w.tensors {
		t := &w.tensors[i]
		var err error
		if t.Size, err = t.dataSize(); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", t.Name, err)
		}
		if named[t.Name] {
			return nil, fmt.Errorf("two tensors are named %q", t.Name)
		}
		named[t.Name] = true
		b = le.AppendUint32(appendString(b, t.Name), uint32(len(t.Shape)))
		for _, length := range t.Shape {
			b = le.AppendUint64(b, uint64(length))
		}
		b = le.AppendUint64(le.AppendUint32(b, uint32(t.Type)), uint64(offset))
		offset += alignUp(t.Size, defaultAlignment)
	}
	return b, nil
}

func appendString(b []byte, s string) []byte {
	return append(le.AppendUint64(b, uint64(len(s))), s...)
}

func appendValue(b []byte, v value) []byte {
	if v.array {
		length := len(v.strings)
		if width, fixed := widths[v.kind]; fixed {
			length = len(v.encoded) / width
		}
		b = le.AppendUint32(b, uint32(kindArray))
		b = le.AppendUint64(le.AppendUint32(b, uint32(v.kind)), uint64(length))
	} else {
		b = le.AppendUint32(b, uint32(v.kind))
	}
	for _, s := range v.strings {
		b = appendString(b, s)
	}
	return append(b, v.encoded...)
}

func padding(size int64) []byte { return make([]byte, alignUp(size, defaultAlignment)-size) }

type countingWriter struct {
	io.Writer
	written int64
}

func (c *countingWriter) Write(b []byte) (int, error) {
	n, err := c.Writer.Write(b)
	c.written += int64(n)
	return n, err
}
