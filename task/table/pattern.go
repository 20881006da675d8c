package table

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

func (h Hints) hasLineForm(content []byte) bool {
	const enough = 256
	return h.Line != nil && h.Line.Match(bytes.TrimPrefix(content[:min(len(content), enough)], []byte("\ufeff")))
}

// readLineForm cuts each line by Hints.Line. TREC's training file has a stray byte as it is published.
func (t *Table) readLineForm(content []byte, hints Hints) error {
	if !utf8.Valid(content) {
		content = bytes.ToValidUTF8(content, []byte(" "))
		t.notef("bytes that are not UTF-8 were read as spaces")
	}
	text, err := t.decode(content)
	if err != nil {
		return err
	}
	for _, name := range hints.Line.SubexpNames()[1:] {
		t.Columns = append(t.Columns, Column{Name: name})
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if line = Trim(line); line == "" {
			continue
		}
		match := hints.Line.FindStringSubmatch(line)
		if match == nil {
			return t.Errorf(number, "%.40q is not in the form of the first line; correct it or remove it", line)
		}
		if err := t.add(Row{Line: number, Cells: match[1:]}, hints); err != nil {
			return err
		}
	}
	return nil
}
