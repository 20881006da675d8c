package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
)

// hashChunk is hashed in milliseconds. A file no larger is not worth remembering.
const hashChunk = 8 << 20

// checksum returns a file's SHA-256.
func checksum(ctx context.Context, path string, progress func(done, total int64)) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	file, err := os.Open(absolute)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // only read
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() <= hashChunk {
		return hash(ctx, file, info.Size(), func(_, _ int64) {})
	}
	return Remember("hashes", fileState(absolute, info), func() (string, error) { return hash(ctx, file, info.Size(), progress) })
}

func hash(ctx context.Context, file io.Reader, size int64, progress func(done, total int64)) (string, error) {
	sum := sha256.New()
	for done := int64(0); done < size; {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		n, err := io.CopyN(sum, file, min(hashChunk, size-done))
		if err != nil {
			return "", err
		}
		done += n
		progress(done, size)
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
