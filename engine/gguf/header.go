package gguf

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/bits"
)

const fetchAgain = "download or copy it again"

// Real files are far below these limits, which keep a damaged count from exhausting memory.
const (
	maxEntries     = 1 << 20
	maxArrayLength = 1 << 24
	maxStringBytes = 1 << 27
	maxAlignment   = 1 << 20
)

var errCutHeader = errors.New("the file is cut off or damaged: it ends inside its header; " + fetchAgain)

func damaged(cause error) error {
	return fmt.Errorf("the file is damaged: %w; %s", cause, fetchAgain)
}

func (f *File) readHeader(file io.Reader, size int64) error {
	d := &decoder{reader: bufio.NewReaderSize(file, 1<<16), left: size}
	start, err := d.reader.Peek(int(min(size, 64)))
	if err != nil {
		return err
	}
	if err := checkMagic(start); err != nil {
		return err
	}
	d.bytes(len(magic))
	if v := d.uint32(); d.err == nil {
		d.err = checkVersion(v)
	}
	tensors, keys := d.count("tensors", maxEntries, 1), d.count("keys", maxEntries, 1)
	if err := f.readMetadata(d, keys); err != nil {
		return err
	}
	if parts, _ := f.Int("split.count"); parts > 1 {
		return fmt.Errorf("this is one of %d parts of a split model; merge them with `llama-gguf-split --merge FIRST_PART OUT.gguf`", parts)
	}
	if err := f.readTensors(d, tensors); err != nil {
		return err
	}
	return f.placeTensors(size-d.left, size)
}

func checkVersion(v uint32) error {
	switch {
	case v == 2 || v == version:
		return nil
	case bits.ReverseBytes32(v) == version:
		return errors.New("this is a big-endian GGUF file; use a little-endian build of the model")
	}
	return fmt.Errorf("GGUF version %d is not supported, only 2 and 3; convert the model again, or give its Hugging Face folder", v)
}

func (f *File) readMetadata(d *decoder, count int) error {
	f.metadata = map[string]value{}
	for range count {
		key, v := d.string(), d.value()
		if d.err != nil {
			break
		}
		if _, seen := f.metadata[key]; seen || key == "" {
			return damaged(fmt.Errorf("the key %.80q is empty or repeated", key))
		}
		f.metadata[key] = v
	}
	return d.err
}

func (f *File) readTensors(d *decoder, count int) error {
	f.byName = map[string]int{}
	for i := range count {
		t := Tensor{Name: d.string()}
		dimensions := d.uint32()
		if dimensions > maxDimensions {
			return damaged(fmt.Errorf("tensor %.80q has %d dimensions", t.Name, dimensions))
		}
		for range dimensions {
			t.Shape = append(t.Shape, int(d.uint64()))
		}
		t.Type, t.Offset = Type(d.uint32()), int64(d.uint64())
		if d.err != nil {
			return d.err
		}
		var err error
		if t.Size, err = t.dataSize(); err != nil {
			return fmt.Errorf("tensor %.80q cannot be read: %w; use another build of the model, or %s", t.Name, err, fetchAgain)
		}
		if _, seen := f.byName[t.Name]; seen {
			return damaged(fmt.Errorf("two tensors are named %q", t.Name))
		}
		f.byName[t.Name] = i
		f.tensors = append(f.tensors, t)
	}
	return nil
}

// placeTensors makes the offsets absolute. Like ggml, it wants the tensors in order and without gaps.
func (f *File) placeTensors(headerEnd, fileSize int64) error {
	alignment := defaultAlignment
	if v, set := f.metadata["general.alignment"]; set {
		if v.kind != kindUint32 { // ggml would abort
			return damaged(errors.New("its alignment is not a 32-bit number"))
		}
		alignment, _ = f.Int("general.alignment")
	}
	if alignment > maxAlignment || alignment < 1 || bits.OnesCount(uint(alignment)) != 1 {
		return damaged(fmt.Errorf("its alignment is %d", alignment))
	}
	start := alignUp(headerEnd, int64(alignment))
	next := start
	for i := range f.tensors {
		t := &f.tensors[i]
		if t.Offset != next-start {
			return damaged(fmt.Errorf("tensor %q is at offset %d, not %d", t.Name, t.Offset, next-start))
		}
		if t.Size > fileSize-next {
			return fmt.Errorf("the file is cut off: it has %d bytes, but tensor %q ends at %d; %s", fileSize, t.Name, next+t.Size, fetchAgain)
		}
		t.Offset = next
		next = alignUp(next+t.Size, int64(alignment))
	}
	return nil
}
