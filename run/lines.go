package run

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/zstd"
)

// EncodeLines writes rows as JSON Lines, one at a time.
func EncodeLines[Row any](w io.Writer, rows iter.Seq[Row]) error { return encode(w, rows, "") }

// WriteLines replaces a file with rows as JSON Lines.
func WriteLines[Row any](f *Folder, name string, rows iter.Seq[Row]) error {
	return f.replace(name, func(w io.Writer) error { return EncodeLines(w, rows) })
}

// WriteJSON replaces a file with one indented JSON value.
func WriteJSON[Value any](f *Folder, name string, value Value) error {
	return f.replace(name, func(w io.Writer) error { return encode(w, slices.Values([]Value{value}), "  ") })
}

func encode[Value any](w io.Writer, values iter.Seq[Value], indent string) error {
	buffered := bufio.NewWriterSize(w, 1<<16)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	for value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// AppendRollouts adds rows to rollouts/NAME.jsonl.zst. Each call writes a whole zstd frame, so the
// file is readable while the run goes on and after it is killed.
func AppendRollouts[Row any](f *Folder, name string, rows []Row) error {
	var lines bytes.Buffer
	if err := EncodeLines(&lines, slices.Values(rows)); err != nil {
		return err
	}
	if err := os.MkdirAll(f.target(RolloutsDir), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(f.target(RolloutsDir), name+".jsonl.zst"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(zstd.EncodeTo(nil, lines.Bytes()))
	return errors.Join(err, file.Close())
}
