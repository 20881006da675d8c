package table

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

func readFile(path string) ([]byte, error) {
	tooLarge := fmt.Sprintf("the file is larger than the limit of %d MiB; give a sample of it", MaxFileBytes>>20)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, &Error{Path: path, Cause: "no such file; check the path"}
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, &Error{Path: path, Cause: "this is a folder; give one of the files in it"}
	case info.Size() > MaxFileBytes:
		return nil, &Error{Path: path, Cause: tooLarge}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// A pipe has no size to check beforehand.
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(file, MaxFileBytes+1)); err != nil {
		return nil, err
	}
	if content.Len() > MaxFileBytes {
		return nil, &Error{Path: path, Cause: tooLarge}
	}
	return content.Bytes(), nil
}

func checksum(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// splitPacking parts "a.csv.gz" into "a.csv" and ".gz".
func splitPacking(path string) (plain, packing string) {
	switch packing := filepath.Ext(path); strings.ToLower(packing) {
	case ".gz", ".zst", ".zstd":
		return strings.TrimSuffix(path, packing), packing
	}
	return path, ""
}

// extension is ".csv" for "a.csv" and for "A.CSV.gz".
func extension(path string) string {
	plain, _ := splitPacking(path)
	return strings.ToLower(filepath.Ext(plain))
}
