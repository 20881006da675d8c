package run

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Lines gives rows as JSON Lines.
func Lines[Row any](rows []Row) ([]byte, error) { return encode(rows, "") }

// WriteLines replaces a file with rows as JSON Lines.
func WriteLines[Row any](f *Folder, name string, rows []Row) error {
	content, err := Lines(rows)
	if err != nil {
		return err
	}
	return f.Write(name, content)
}

// WriteJSON replaces a file with one indented JSON value.
func WriteJSON[Value any](f *Folder, name string, value Value) error {
	content, err := encode([]Value{value}, "  ")
	if err != nil {
		return err
	}
	return f.Write(name, content)
}

func encode[Value any](values []Value, indent string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}

var compressor = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
})

// AppendRollouts adds rows to rollouts/NAME.jsonl.zst. Each call writes a whole zstd frame, so the
// file is readable while the run goes on and after it is killed.
func AppendRollouts[Row any](f *Folder, name string, rows []Row) error {
	lines, err := Lines(rows)
	if err != nil {
		return err
	}
	encoder, err := compressor()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(f.path(RolloutsDir), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(f.Dir, RolloutsDir, name+".jsonl.zst"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(encoder.EncodeAll(lines, nil))
	return errors.Join(err, file.Close())
}
