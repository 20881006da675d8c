package table

import (
	"bytes"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
)

// otherFormats are files that users will try, by their first bytes.
var otherFormats = []struct{ magic, advice string }{
	{"\xd0\xcf\x11\xe0", "this is an .xls workbook, or one with a password; save it as .xlsx with no password"},
	{"ARROW1\x00", "this is an Arrow file; export it as Parquet or JSON Lines"},
	{"\xff\xff\xff\xff", "this is an Arrow stream; export it as Parquet or JSON Lines"},
	{"\xfd7zXZ", "this file is compressed with xz; unpack it first"},
	{"BZh91AY", "this file is compressed with bzip2; unpack it first"},
	{"version https://git-lfs", "this is a Git LFS pointer and not the data; run git lfs pull"},
}

// decode returns valid UTF-8 whose lines end in "\n". It may share the content's memory.
func (t *Table) decode(content []byte) (string, error) {
	for _, format := range otherFormats {
		if bytes.HasPrefix(content, []byte(format.magic)) {
			return "", t.Errorf(0, "%s", format.advice)
		}
	}
	if bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")) {
		if len(content)%2 != 0 {
			return "", t.Errorf(0, "this UTF-16 file ends in the middle of a character; download or save it again")
		}
		var err error
		if content, err = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(content); err != nil {
			return "", t.damaged("UTF-16", err)
		}
	}
	text := unixLines(strings.TrimPrefix(unsafe.String(unsafe.SliceData(content), len(content)), "\ufeff"))
	if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
		return "", t.findBadBytes(text)
	}
	if Trim(text) == "" {
		return "", t.Errorf(0, "the file is empty")
	}
	return text, nil
}

func unixLines(text string) string {
	for _, ending := range []string{"\r\r\n", "\r\n", "\r"} {
		text = strings.ReplaceAll(text, ending, "\n")
	}
	return text
}

func (t *Table) findBadBytes(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if strings.Contains(line, "\x00") {
			return t.Errorf(number, "there is a NUL byte, so this is a binary file or UTF-16 with no byte-order mark; save it as CSV, TSV or JSON Lines in UTF-8")
		}
		if !utf8.ValidString(line) {
			break
		}
	}
	return t.Errorf(number, "the text is not valid UTF-8; save the file as UTF-8 (in a spreadsheet, CSV UTF-8)")
}

func (t *Table) checkLines(text string, hints Hints) error {
	if hints.Verbatim {
		return nil
	}
	number := 0
	for line := range strings.Lines(text) {
		if number++; len(line) > MaxLineBytes {
			return t.Errorf(number, "the line is longer than the limit of %d MiB", MaxLineBytes>>20)
		}
	}
	return nil
}

// mostRows is the room that the rows of a text can need before the limit stops them.
func mostRows(text string) int {
	return min(strings.Count(text, "\n"), MaxRows) + 1
}
