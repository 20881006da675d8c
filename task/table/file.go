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
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
		return nil, &Error{Path: path, Cause: "this is a folder; give a CSV, TSV or JSON Lines file"}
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

// binaryFormats are files that users will try, by their first bytes.
var binaryFormats = []struct{ magic, advice string }{
	{"PK\x03\x04", "this is an .xlsx workbook or a zip archive; save the sheet as CSV UTF-8, or unpack the archive"},
	{"\xd0\xcf\x11\xe0", "this is an .xls workbook; save the sheet as CSV UTF-8"},
	{"PAR1\x15", "this is a Parquet file; export it as CSV or JSON Lines"},
	{"\x1f\x8b", "this file is compressed with gzip; unpack it first"},
	{"\x28\xb5\x2f\xfd", "this file is compressed with zstd; unpack it first"},
}

var newlines = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// decode returns valid UTF-8 whose lines end in "\n".
func (t *Table) decode(content []byte) (string, error) {
	for _, format := range binaryFormats {
		if bytes.HasPrefix(content, []byte(format.magic)) {
			return "", t.Errorf(0, "%s", format.advice)
		}
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return "", t.Errorf(0, "%v", err)
	}
	text := string(decoded)
	if strings.Contains(text, "\r") {
		text = newlines.Replace(text)
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if strings.Contains(line, "\x00") {
			return "", t.Errorf(number, "there is a NUL byte, so this is a binary file or UTF-16 with no byte-order mark; save it as CSV, TSV or JSON Lines in UTF-8")
		}
		if len(line) > MaxLineBytes {
			return "", t.Errorf(number, "the line is longer than the limit of %d MiB", MaxLineBytes>>20)
		}
		if !utf8.ValidString(line) {
			return "", t.Errorf(number, "the text is not valid UTF-8; save the file as UTF-8 (in a spreadsheet, CSV UTF-8)")
		}
	}
	if trim(text) == "" {
		return "", t.Errorf(0, "the file is empty")
	}
	return text, nil
}
