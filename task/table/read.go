package table

import (
	"bytes"
	"slices"
)

// Read loads a file, or a set of aligned line files by the name of one of them or by their stem.
func Read(path string, hints Hints) (*Table, error) {
	set, err := findAligned(path)
	if err != nil {
		return nil, err
	}
	if set.complete() {
		return set.read(path, hints)
	}
	if set.named() {
		return set.readAlone(path, hints)
	}
	return readOne(path, hints)
}

func readOne(path string, hints Hints) (*Table, error) {
	content, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, content, hints)
}

// Parse is Read for one file that is already in memory.
func Parse(path string, content []byte, hints Hints) (*Table, error) {
	return parse(path, bytes.Clone(content), hints)
}

// parse keeps the content, as cells point into it.
func parse(path string, content []byte, hints Hints) (*Table, error) {
	sum := make(chan string, 1)
	go func() { sum <- checksum(content) }()
	t := &Table{Path: path, Unit: "line"}
	if err := t.read(content, hints); err != nil {
		return nil, err
	}
	t.SHA256 = <-sum
	return t.orNoRows()
}

func (t *Table) orNoRows() (*Table, error) {
	if len(t.Rows) == 0 {
		return nil, t.Errorf(0, "the file has no rows of data")
	}
	return t, nil
}

func (t *Table) read(content []byte, hints Hints) error {
	content, err := t.unpack(content)
	if err != nil {
		return err
	}
	kind := extension(t.Path)
	switch {
	case len(content) == 0:
		return t.Errorf(0, "the file is empty")
	case bytes.HasPrefix(content, []byte("PAR1\x15")) || slices.Contains([]string{".parquet", ".pq"}, kind):
		return t.readParquet(content, hints)
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		return t.readWorkbook(content, hints)
	case hints.hasLineForm(content):
		return t.readLineForm(content, hints)
	}
	text, err := t.decode(content)
	if err != nil {
		return err
	}
	if isJSON(kind, text) {
		return t.readJSON(text, hints)
	}
	if err := t.checkLines(text, hints); err != nil {
		return err
	}
	return t.readDelimited(text, hints)
}
