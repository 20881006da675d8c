package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"
)

// readParquet turns each value into JSON, so that nesting and chats are read as in a JSON file.
func (t *Table) readParquet(content []byte, hints Hints) (err error) {
	t.Unit = "row"
	defer t.recoverDamage("Parquet", &err)
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return t.damaged("Parquet", err)
	}
	if err := t.checkFooter(file); err != nil {
		return err
	}
	if err := checkLZ4(content, file.Metadata().RowGroups); err != nil {
		return t.damaged("Parquet", err)
	}
	reader := parquetReader{table: t}
	for _, column := range file.Root().Columns() {
		reader.nodes = append(reader.nodes, newNode(column))
		reader.fields = append(reader.fields, field{name: column.Name(), values: make([]string, 0, file.NumRows())})
	}
	for _, group := range file.RowGroups() {
		if err := reader.readGroup(group); err != nil {
			return err
		}
	}
	if err := t.setFields(reader.fields, countTo(reader.rows), hints); err != nil {
		return err
	}
	if metadata, ok := file.Lookup("huggingface"); ok && checkJSON(metadata) == nil {
		t.nameLabels("", gjson.Get(metadata, "info.features"))
	}
	return nil
}

// checkFooter applies the limits before any page is read.
func (t *Table) checkFooter(file *parquet.File) error {
	var rows, size, values float64 // which sums of rubbish cannot overflow
	for _, group := range file.Metadata().RowGroups {
		rows += float64(group.NumRows)
		for _, chunk := range group.Columns {
			size += float64(chunk.MetaData.TotalUncompressedSize)
			values += float64(chunk.MetaData.NumValues)
		}
	}
	if err := t.checkSize(0, int(file.NumRows()), len(file.Root().Columns())); err != nil {
		return err
	}
	switch {
	case rows != float64(file.NumRows()):
		return t.damaged("Parquet", errors.New("its counts of rows differ"))
	case size > MaxFileBytes:
		return t.tooLarge()
	case values > MaxCells:
		return t.Errorf(0, "there are more values than the limit of %d; remove the columns that are not needed", MaxCells)
	}
	return nil
}

type parquetReader struct {
	table      *Table
	nodes      []node
	fields     []field
	rows, size int
	assembler
}

func (r *parquetReader) readGroup(group parquet.RowGroup) error {
	rows := group.Rows()
	defer rows.Close()
	r.leaves = make([][]parquet.Value, len(group.ColumnChunks()))
	batch, start := make([]parquet.Row, 256), r.rows
	for {
		count, err := rows.ReadRows(batch)
		if err != nil && !errors.Is(err, io.EOF) {
			return r.table.damaged("Parquet", err)
		}
		for _, row := range batch[:count] {
			if err := r.addRow(row); err != nil {
				return err
			}
		}
		if err != nil || count == 0 || int64(r.rows-start) > group.NumRows() {
			break
		}
	}
	if found := r.rows - start; int64(found) != group.NumRows() {
		return r.table.damaged("Parquet", fmt.Errorf("a group of %d rows holds %d", group.NumRows(), found))
	}
	return nil
}

func (r *parquetReader) addRow(row parquet.Row) error {
	r.rows++
	clear(r.leaves)
	row.Range(func(leaf int, values []parquet.Value) bool {
		r.leaves[leaf] = values
		for _, value := range values {
			if value.Kind() == parquet.ByteArray {
				r.size += len(value.ByteArray())
			}
		}
		return true
	})
	// A dictionary hides from the footer how often its texts are repeated.
	if r.size > MaxFileBytes {
		return r.table.tooLarge()
	}
	for i := range r.nodes {
		r.out = r.out[:0]
		if r.write(&r.nodes[i]); r.badText {
			return r.table.Errorf(r.rows, "the text in column %q is not valid UTF-8", r.fields[i].name)
		}
		r.fields[i].values = append(r.fields[i].values, string(r.out))
	}
	return nil
}

// nameLabels gives columns the names of their ClassLabel in the features of a Hugging Face dataset.
func (t *Table) nameLabels(prefix string, features gjson.Result) {
	for name, feature := range features.All() {
		switch kind := feature.Get("_type"); {
		case !feature.IsObject():
		case !kind.Exists():
			t.nameLabels(prefix+name.Str+".", feature)
		case kind.Str == "ClassLabel":
			var labels []string
			for _, label := range feature.Get("names").Array() {
				labels = append(labels, label.String())
			}
			for i, column := range t.Columns {
				if column.Name == prefix+name.Str {
					t.Columns[i].Labels = labels
				}
			}
		}
	}
}
