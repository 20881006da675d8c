package table

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// checkLZ4 unpacks each LZ4 page once beforehand. Given a damaged one, parquet-go doubles its buffer
// until memory runs out.
func checkLZ4(content []byte, groups []format.RowGroup) error {
	for _, group := range groups {
		for i, column := range group.Columns {
			// The library takes a column's codec from the first group.
			if groups[0].Columns[i].MetaData.Codec != format.Lz4Raw {
				continue
			}
			chunk := column.MetaData
			pages := content[cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset):][:chunk.TotalCompressedSize]
			if err := checkLZ4Pages(pages, chunk.TotalUncompressedSize); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkLZ4Pages(pages []byte, unpackedSize int64) error {
	var buffer []byte
	for len(pages) > 0 {
		var header format.PageHeader
		reader := bytes.NewReader(pages)
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(reader)).Decode(&header); err != nil {
			return err
		}
		pages = pages[len(pages)-reader.Len():]
		page, size := pages[:header.CompressedPageSize], int(header.UncompressedPageSize)
		pages = pages[len(page):]
		if header.Type == format.DataPageV2 {
			v2 := header.DataPageHeaderV2.V
			if v2.IsCompressed.Valid && !v2.IsCompressed.V {
				continue
			}
			page = page[max(v2.RepetitionLevelsByteLength, 0):][max(v2.DefinitionLevelsByteLength, 0):]
		}
		buffer = slices.Grow(buffer[:0], int(min(int64(size), unpackedSize, MaxFileBytes)))
		if _, err := lz4.UncompressBlock(page, buffer[:cap(buffer)]); err != nil {
			return errors.New("an LZ4 page cannot be unpacked")
		}
	}
	return nil
}
