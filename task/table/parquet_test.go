package table

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"pgregory.net/rapid"

	"tipster/internal/property"
)

func parquetOf[T any](rows []T, options ...parquet.WriterOption) []byte {
	var out bytes.Buffer
	if err := parquet.Write(&out, rows, options...); err != nil {
		panic(err)
	}
	return out.Bytes()
}

type labelled struct {
	Text  string `parquet:"text"`
	Label *int64 `parquet:"label"`
}

func TestParquetCodecsAndLabelNames(t *testing.T) {
	names := parquet.KeyValueMetadata("huggingface", `{"info":{"features":{"text":{"_type":"Value"},"label":{"names":["no","yes"],"_type":"ClassLabel"}}}}`)
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Brotli, &parquet.Lz4Raw} {
		content := parquetOf([]labelled{{"a \"b\"\nc", new(int64(1))}, {}, {"null", nil}}, names, parquet.Compression(codec), parquet.MaxRowsPerRowGroup(2))
		got := mustParse(t, "data", string(content), hints)
		wantTable(t, got, []string{"text", "label"}, []string{"a \"b\"\nc", "1"}, []string{"null", ""})
		if !reflect.DeepEqual(got.Columns[1].Labels, []string{"no", "yes"}) || got.Errorf(got.Rows[1].Line, "x").Error() != "data, row 3: x" {
			t.Errorf("%v: got %+v", codec, got)
		}
	}
}

func TestParquetValuesAsMeant(t *testing.T) {
	type row struct {
		Day    int32   `parquet:"day,date"`
		At     int64   `parquet:"at,timestamp(millisecond)"`
		Price  int64   `parquet:"price,decimal(2:10)"`
		Small  float32 `parquet:"small"`
		Gap    float64 `parquet:"gap"`
		Large  uint64  `parquet:"large"`
		Binary []byte  `parquet:"binary"`
	}
	got := mustParse(t, "a.parquet", string(parquetOf([]row{{1, 1500, -105, 0.1, math.NaN(), math.MaxUint64, []byte{0xff}}})), hints)
	if want := []string{"1970-01-02", "1970-01-01 00:00:01.5", "-1.05", "0.1", "", "18446744073709551615", "/w=="}; !reflect.DeepEqual(got.Rows[0].Cells, want) {
		t.Errorf("got %q", got.Rows[0].Cells)
	}
}

func TestNestedParquetReadsBack(t *testing.T) {
	type item struct {
		Name    *string `parquet:"name"`
		Numbers []int32 `parquet:"numbers,list"`
	}
	type nest struct {
		Items []item           `parquet:"items,list"`
		Bare  []item           `parquet:"bare"`
		Maybe *item            `parquet:"maybe"`
		Map   map[string]int32 `parquet:"map"`
	}
	type row struct {
		Nest nest `parquet:"nest"`
	}
	items := rapid.Custom(func(t *rapid.T) item {
		return item{rapid.Ptr(rapid.String(), true).Draw(t, "name"), append([]int32{}, rapid.SliceOfN(rapid.Int32(), 0, 3).Draw(t, "numbers")...)}
	})
	rows := rapid.Custom(func(t *rapid.T) row {
		list := func() []item { return append([]item{}, rapid.SliceOfN(items, 0, 3).Draw(t, "items")...) }
		return row{nest{list(), list(), rapid.Ptr(items, true).Draw(t, "maybe"), rapid.MapOfN(rapid.String(), rapid.Int32(), 0, 3).Draw(t, "map")}}
	})
	property.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rows, 1, 4).Draw(t, "rows")
		got, err := Parse("a.parquet", parquetOf(want), hints)
		if err != nil || len(got.Rows) != len(want) {
			t.Fatal(got, err)
		}
		for i, row := range got.Rows {
			var back nest
			if err := json.Unmarshal([]byte(row.Cells[0]), &back); err != nil || !reflect.DeepEqual(back, want[i].Nest) {
				t.Fatalf("row %d is %s, %v", i, row.Cells[0], err)
			}
		}
	})
}

func TestParquetFaults(t *testing.T) {
	whole := parquetOf([]labelled{{Text: "first"}, {Text: "second"}})
	for size := 1; size < len(whole); size++ {
		_, err := Parse("a.parquet", whole[:size], hints)
		wantError(t, err, "cut short")
	}
	_, err := Parse("a.parquet", bytes.ReplaceAll(whole, []byte("first"), []byte("worst")), hints)
	wantError(t, err, "damaged")
	_, err = Parse("a.parquet", parquetOf([]labelled{{Text: "a"}, {Text: "\xff"}}), hints)
	wantError(t, err, "row 2", "UTF-8")
	_, err = Parse("a.parquet", parquetOf([]labelled{{Text: strings.Repeat("x", MaxCellBytes+1)}}), hints)
	wantError(t, err, "row 1", "limit of 1 MiB")
	_, err = Parse("a.parquet", parquetOf(make([]struct{ A bool }, MaxRows+1)), hints)
	wantError(t, err, "a.parquet: there are more rows than the limit")
}

func TestDamagedLZ4IsRefused(t *testing.T) {
	for version := 1; version <= 2; version++ {
		content := parquetOf([]labelled{{Text: "mark" + strings.Repeat("x", 500)}}, parquet.Compression(&parquet.Lz4Raw), parquet.DataPageVersion(version))
		mustParse(t, "a.parquet", string(content), hints)
		// The offset of the run of x now points before the page.
		content = bytes.Replace(content, []byte("markx\x01\x00"), []byte("markx\xff\xff"), 1)
		_, err := Parse("a.parquet", content, hints)
		wantError(t, err, "LZ4 page")
	}
}

func FuzzParquet(f *testing.F) {
	type row struct {
		Lists [][]string `parquet:"lists,list"`
		Inner *labelled  `parquet:"inner"`
	}
	f.Add(parquetOf([]row{{[][]string{{"a"}, {}}, &labelled{Text: "b"}}, {}}))
	fuzzFile(f, "data.parquet")
}
