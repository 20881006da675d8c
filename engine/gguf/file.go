// Package gguf reads and writes llama.cpp's model files: little-endian GGUF, versions 2 and 3.
//
// Open reads the header and checks all of it against the file's size, so that a damaged file is an
// error here and never reaches C. Tensor data stays on disk until it is read.
package gguf

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

const (
	magic            = "GGUF"
	version          = 3
	defaultAlignment = 32
)

// File is an open GGUF file. It is safe for concurrent use.
type File struct {
	Path string

	file     *os.File
	metadata map[string]value
	tensors  []Tensor
	byName   map[string]int
}

// Open reads a file's header. Its errors name the file, the cause and what to do.
func Open(path string) (*File, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w; check the path", path, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; give the path of a .gguf file", path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file; give the path of a .gguf file", path)
	case info.Size() == 0:
		return nil, fmt.Errorf("%s is empty; %s", path, fetchAgain)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{Path: path, file: file}
	if err := f.readHeader(file, info.Size()); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Close releases the file. Its metadata and its list of tensors stay readable.
func (f *File) Close() {
	_ = f.file.Close() // nothing was written, so nothing can be lost
}

// Tensors lists the tensors in the file's order. The caller must not change the list.
func (f *File) Tensors() []Tensor { return f.tensors }

// Tensor finds a tensor by name.
func (f *File) Tensor(name string) (Tensor, bool) {
	if i, ok := f.byName[name]; ok {
		return f.tensors[i], true
	}
	return Tensor{}, false
}

// Data reads a tensor's bytes.
func (f *File) Data(t Tensor) *io.SectionReader {
	return io.NewSectionReader(f.file, t.Offset, t.Size)
}

func alignUp(offset, alignment int64) int64 {
	return (offset + alignment - 1) / alignment * alignment
}
