package report

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
)

// eachLine visits the lines of a JSON Lines file, which may be compressed. A file that is not there has
// none. One that is appended to may end in a cut-off line or frame, which is passed over.
func eachLine(ctx context.Context, path string, appended bool, visit func(line []byte) error) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	var source io.Reader = file
	if filepath.Ext(path) == ".zst" {
		// One goroutine: frames are small, and handing them over costs more than decoding them.
		frames, err := zstd.NewReader(bufio.NewReaderSize(file, 1<<16), zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer frames.Close()
		source = frames
	}
	lines := bufio.NewReaderSize(source, 1<<16)
	for number := 1; ctx.Err() == nil; number++ {
		line, err := lines.ReadBytes('\n')
		if atEnd := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); atEnd {
			if len(line) == 0 || appended && !isObject(line) {
				return nil
			}
			err = nil
		}
		if err == nil && !isObject(line) {
			err = errors.New("it is not a JSON object")
		}
		if err == nil {
			err = visit(line)
		}
		if err != nil {
			return damaged(path, number, err)
		}
	}
	return ctx.Err()
}

func isObject(line []byte) bool { return bytes.HasPrefix(line, []byte("{")) && gjson.ValidBytes(line) }

// readJSON gives a file's text and value, or neither if it is not there.
func readJSON[Value any](path string) ([]byte, *Value, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	value := new(Value)
	if err := json.Unmarshal(text, value); err != nil {
		var offset int64
		if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = fault.Offset
		} else if fault, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			offset = fault.Offset
		}
		return nil, nil, damaged(path, 1+bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n")), err)
	}
	return text, value, nil
}

func damaged(path string, line int, cause error) error {
	return fmt.Errorf("%s, line %d is damaged: %w", path, line, cause)
}
