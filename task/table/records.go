package table

import (
	"bufio"
	"encoding/csv"
	"errors"
	"iter"
	"strings"
)

// records cuts text into rows. A row that comes with an error has only its Line.
//
// CSV quoting is tried first. A quote inside a field is text, and in TSV, which often has no
// quoting at all, so is every quote of a line on which quoting makes no sense. The LazyQuotes of
// encoding/csv will not do: after a stray quote it joins the following rows without a word.
func records(text string, separator rune, verbatim bool) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		buffer := bufio.NewReader(nil)
		reader := csv.NewReader(buffer)
		reader.Comma, reader.FieldsPerRecord = separator, -1
		reader.TrimLeadingSpace = separator != '\t' && !verbatim
		var source strings.Reader
		for number, rest := 1, text; rest != ""; {
			source.Reset(rest)
			buffer.Reset(&source)
			cells, size, err := firstRecord(rest, reader)
			if !yield(Row{Line: number, Cells: cells}, err) {
				return
			}
			number += strings.Count(rest[:size], "\n")
			rest = rest[size:]
		}
	}
}

// firstRecord returns the cells of the record that text starts with, and its size in bytes. The
// reader reads the same text.
func firstRecord(text string, reader *csv.Reader) (cells []string, size int, err error) {
	separator := reader.Comma
	line := text
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		line = text[:end+1]
	}
	if strings.Contains(line, `"`) {
		start := reader.InputOffset()
		cells, err = reader.Read()
		size = int(reader.InputOffset() - start)
		if err == nil && (separator != '\t' || !joinsTSVRows(text[:size], len(cells))) {
			return cells, size, nil
		}
		if separator != '\t' && (size > len(line) || !errors.Is(err, csv.ErrBareQuote)) {
			return nil, len(line), errOpenQuote
		}
	}
	return strings.Split(strings.TrimSuffix(line, "\n"), string(separator)), len(line), nil
}

var errOpenQuote = errors.New(`a quoted field is not closed, or has a lone quote inside; put the whole text in quotes, and double each quote in it ("")`)

// joinsTSVRows reports that a record has several lines and each is a whole row: two stray quotes
// happened to pair up.
func joinsTSVRows(record string, width int) bool {
	lines := 0
	for line := range strings.Lines(record) {
		tabs := strings.Count(line, "\t")
		if tabs == 0 && Trim(line) == "" {
			continue
		}
		if tabs == 0 || tabs < width-1 {
			return false
		}
		lines++
	}
	return lines > 1
}
