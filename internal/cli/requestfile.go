package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// requestFile is generate's input. It is read twice, to check it and to answer it, so that no
// more than a part of it is ever in memory.
type requestFile struct {
	name string // as errors give it
	file *os.File
}

// openRequests opens a path, or standard input for "-".
func openRequests(ctx context.Context, path string, stdin io.Reader) (*requestFile, error) {
	if path == "-" {
		return spool(ctx, "standard input", stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; give a JSON Lines file, or - for standard input", err)
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		return &requestFile{name: path, file: file}, nil
	}
	defer file.Close()
	if err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; give a JSON Lines file, or - for standard input", path)
	}
	return spool(ctx, path, file)
}

// spool copies a stream, which cannot be read twice, to a nameless temporary file.
func spool(ctx context.Context, name string, stream io.Reader) (*requestFile, error) {
	file, err := os.CreateTemp("", "tipster-requests-")
	if err != nil {
		return nil, fmt.Errorf("keeping a copy of %s: %w; set TMPDIR to a folder with room", name, err)
	}
	copied := make(chan error, 1)
	go func() { // a read from a terminal or a pipe does not heed ctx
		err := os.Remove(file.Name())
		if err == nil {
			_, err = io.Copy(file, stream)
		}
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return &requestFile{name: name, file: file}, nil
}

func (f *requestFile) close() { _ = f.file.Close() }

// each visits every line that is not blank, from the start of the file, and returns their number.
func (f *requestFile) each(ctx context.Context, visit func(*requestLine) error) (int, error) {
	if _, err := f.file.Seek(0, io.SeekStart); err != nil {
		return 0, err
	}
	reader := bufio.NewReader(transform.NewReader(f.file, unicode.BOMOverride(transform.Nop)))
	count := 0
	for number := 1; ctx.Err() == nil; number++ {
		text, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(text) == 0 {
			return count, nil
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return count, f.errorAt(number, err)
		}
		if text = bytes.TrimSpace(text); len(text) == 0 {
			continue
		}
		line := &requestLine{index: count, number: number, size: len(text)}
		if err := line.parse(text); err != nil {
			return count, f.errorAt(number, err)
		}
		if err := visit(line); err != nil {
			return count, err
		}
		count++
	}
	return count, ctx.Err()
}

func (f *requestFile) errorAt(line int, err error) error {
	return fmt.Errorf("%s:%d: %w", f.name, line, err)
}
