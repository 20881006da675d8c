package gguf

import (
	"bufio"
	"fmt"
	"io"
)

// decoder reads a header's fields. After its first error every field is zero.
type decoder struct {
	reader  *bufio.Reader
	left    int64 // bytes of the file not yet read
	scratch []byte
	err     error
}

// bytes returns the next n bytes, which last until the next call.
func (d *decoder) bytes(n int) []byte {
	if cap(d.scratch) < n {
		d.scratch = make([]byte, n)
	}
	b := d.scratch[:n]
	if d.err == nil && int64(n) > d.left {
		d.err = errCutHeader
	}
	if d.err == nil {
		d.left -= int64(n)
		_, d.err = io.ReadFull(d.reader, b)
	}
	if d.err != nil {
		clear(b)
	}
	return b
}

func (d *decoder) uint32() uint32 { return le.Uint32(d.bytes(4)) }

func (d *decoder) uint64() uint64 { return le.Uint64(d.bytes(8)) }

// count reads how many items follow, and checks that the file has room for them.
func (d *decoder) count(items string, limit uint64, leastItemSize int) int {
	switch n := d.uint64(); {
	case n > limit:
		d.err = damaged(fmt.Errorf("its header claims %d %s", n, items))
	case int64(n)*int64(leastItemSize) > d.left:
		d.err = errCutHeader
	default:
		return int(n)
	}
	return 0
}

func (d *decoder) string() string {
	return string(d.bytes(d.count("bytes in one string", maxStringBytes, 1)))
}

func (d *decoder) value() value {
	v := value{kind: kind(d.uint32())}
	if v.kind == kindArray {
		v = value{kind: kind(d.uint32()), array: true}
	}
	width, fixed := widths[v.kind]
	if v.kind == kindString {
		width = 8 // its length, at the least
	} else if !fixed {
		d.err = damaged(fmt.Errorf("a metadata value has type %d", v.kind))
		return v
	}
	length := 1
	if v.array {
		length = d.count("items in one array", maxArrayLength, width)
	}
	if fixed {
		v.encoded = append(v.encoded, d.bytes(length*width)...)
		return v
	}
	v.strings = make([]string, length)
	for i := range v.strings {
		v.strings[i] = d.string()
	}
	return v
}
