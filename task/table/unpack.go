package table

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// unpack undoes gzip or zstd, and returns any other content as it is.
func (t *Table) unpack(content []byte) ([]byte, error) {
	switch {
	case bytes.HasPrefix(content, []byte("\x1f\x8b")):
		// The trailer has the last member's size, or rubbish if the file was cut.
		var size int64
		if len(content) > 4 {
			size = int64(binary.LittleEndian.Uint32(content[len(content)-4:]))
		}
		if size > MaxFileBytes {
			size = 0
		}
		return t.inflate("gzip", size, func() (io.ReadCloser, error) { return gzip.NewReader(bytes.NewReader(content)) })
	case bytes.HasPrefix(content, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(content, []byte("\x50\x2a\x4d\x18")):
		var header zstd.Header
		if err := header.Decode(content); err != nil {
			return nil, t.damaged("zstd", err)
		}
		if header.FrameContentSize > MaxFileBytes {
			return nil, t.tooLarge()
		}
		return t.inflate("zstd", int64(header.FrameContentSize), func() (io.ReadCloser, error) {
			reader, err := zstd.NewReader(bytes.NewReader(content), zstd.WithDecoderConcurrency(1))
			if err != nil {
				return nil, err
			}
			return reader.IOReadCloser(), nil
		})
	}
	return content, nil
}

// inflate keeps the expected number of bytes and only counts any others, so that a file past the
// limit takes no memory. If there were others, it starts again with the true size.
func (t *Table) inflate(kind string, expected int64, open func() (io.ReadCloser, error)) ([]byte, error) {
	reader, err := open()
	if err != nil {
		return nil, t.damaged(kind, err)
	}
	defer reader.Close()
	kept := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
	if _, err := kept.ReadFrom(io.LimitReader(reader, expected)); err != nil {
		return nil, t.damaged(kind, err)
	}
	others, err := io.Copy(io.Discard, io.LimitReader(reader, MaxFileBytes+1-expected))
	switch {
	case err != nil:
		return nil, t.damaged(kind, err)
	case expected+others > MaxFileBytes:
		return nil, t.tooLarge()
	case others > 0:
		return t.inflate(kind, expected+others, open)
	}
	return kept.Bytes(), nil
}
