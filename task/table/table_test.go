package table

import (
	"encoding/csv"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"tipster/internal/property"
)

var hints = Hints{Names: []string{"text", "label", "question"}}

func cellsOf(t *Table) [][]string {
	var cells [][]string
	for _, row := range t.Rows {
		cells = append(cells, row.Cells)
	}
	return cells
}

func mustParse(t *testing.T, path, content string, hints Hints) *Table {
	t.Helper()
	got, err := Parse(path, []byte(content), hints)
	if err != nil {
		t.Fatalf("%.200q: %v", content, err)
	}
	return got
}

// wantTable compares the column names, then the rows.
func wantTable(t *testing.T, got *Table, want ...[]string) {
	t.Helper()
	var names []string
	for _, column := range got.Columns {
		names = append(names, column.Name)
	}
	if all := append([][]string{names}, cellsOf(got)...); !reflect.DeepEqual(all, want) {
		t.Errorf("%s:\n got %.300q\nwant %.300q", got.Path, all, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if _, ok := errors.AsType[*Error](err); !ok || !every(parts, func(part string) bool { return strings.Contains(err.Error(), part) }) {
		t.Errorf("got %v, want %q", err, parts)
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	const body = "\"Good, really\",yes\n\"A 5\"\" café\nand more\",no\nFine; thanks,yes\n"
	const clean = "text,label\n" + body
	const tabs = "text\tlabel\nGood, really\tyes\n\"A 5\"\" café\nand more\"\tno\nFine; thanks\tyes\n"
	want := [][]string{{"Good, really", "yes"}, {"A 5\" café\nand more", "no"}, {"Fine; thanks", "yes"}}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabs)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"clean":              clean,
		"no header":          body,
		"unlikely names":     "what they said,verdict\n" + body,
		"no final newline":   strings.TrimSpace(clean),
		"byte-order mark":    "\ufeff" + clean,
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"doubled CR":         strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"tabs":               tabs,
		"UTF-16":             utf16,
		"semicolons":         "sep=;\ntext;label\nGood, really;yes\n\"A 5\"\" café\nand more\";no\n\"Fine; thanks\";yes\n",
		"empty rows":         "\n,\n" + strings.ReplaceAll(clean, "yes\n", "yes\n\n , \n"),
		"title":              "Survey\n\n" + clean,
		"title with a comma": "Survey, March\nExported by,Kim\n" + clean,
		"spaces":             " Text , LABEL \n" + strings.ReplaceAll(body, ",yes", ", yes\u00a0"),
		"trailing commas":    strings.NewReplacer("label\n", "label,,\n", "yes\n", "yes,,\n").Replace(clean),
		"repeated header":    clean + "\ufefftext,label\n",
		"JSON Lines": `{"a":"Good, really","b":"yes"}` + "\n\n" + `{"b":"no","a":"A 5\" caf\u00e9\nand more"}` + "\r\n" +
			`{"a":"Fine; thanks","b":"yes"}`,
	} {
		got, err := Parse("data.txt", []byte(content), hints)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !reflect.DeepEqual(cellsOf(got), want) || got.HasHeader() != (name != "no header") {
			t.Errorf("%s: got %q under %+v", name, cellsOf(got), got.Columns)
		}
	}
}

func TestStrayQuotesStayText(t *testing.T) {
	for name, c := range map[string]struct {
		separator string
		texts     []string
	}{
		"inside a CSV field": {",", []string{`a 5" screen`, `say "hi" twice`, "plain"}},
		"opening a TSV line": {"\t", []string{`"Jaws" is good`, `" spaced " out`, "plain"}},
		"never closed":       {"\t", []string{`"it starts`, "plain", "more"}},
		"closed rows later":  {"\t", []string{`"it starts`, "plain", `it ends"`}},
	} {
		content := strings.Join(c.texts, c.separator+"1\n") + c.separator + "1\n"
		got, err := Parse("data.txt", []byte(content), hints)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if want := [][]string{{c.texts[0], "1"}, {c.texts[1], "1"}, {c.texts[2], "1"}}; !reflect.DeepEqual(cellsOf(got), want) {
			t.Errorf("%s: got %q", name, cellsOf(got))
		}
	}
}

func TestFirstRowOfDataIsNotAHeader(t *testing.T) {
	for name, content := range map[string]string{
		"its label is a likely name": "Why?,question\nGo,order\nHow?,question\n",
		"its label is a number":      "Great,2\nBad,0\nAwful,0\n",
		"its label is a known value": "Great,rare\nBad,no\nAwful,no\n",
		"its text is a sentence":     "This one is truly great,yes\nBad,no\nAwful,no\n",
	} {
		got, err := Parse("data.csv", []byte(content), Hints{Names: hints.Names, Values: []string{"rare"}})
		if err != nil || len(got.Rows) != 3 {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestJSONValuesBecomeText(t *testing.T) {
	got, err := Parse("data.jsonl", []byte(`{"a":12345678901234567890,"b":null}`+"\n"+`{"a":true,"c":[1, 2]}`), hints)
	if err != nil {
		t.Fatal(err)
	}
	if want := [][]string{{"12345678901234567890", "", ""}, {"true", "", "[1, 2]"}}; !reflect.DeepEqual(cellsOf(got), want) {
		t.Errorf("got %q", cellsOf(got))
	}
	if want := []Column{{Name: "a"}, {Name: "b"}, {Name: "c", Nested: true}}; !reflect.DeepEqual(got.Columns, want) {
		t.Errorf("got %+v", got.Columns)
	}
}

func TestFaultsNameLineAndCause(t *testing.T) {
	const start = "text,label\n\"two\nlines\",yes\n"
	for name, c := range map[string]struct {
		content string
		line    int
		cause   string
	}{
		"unquoted comma":          {start + "a, b,no\n", 4, "found 3; put text that has a comma"},
		"mostly broken":           {"text,label\na,b,no\nc,d,no\ne,yes\n", 2, "found 3"},
		"short row":               {start + "a\nb,no\n", 4, "found 1"},
		"open quote":              {start + "\"a,no\nb,no\n", 4, "not closed"},
		"open then quoted":        {start + "\"a,no\n\"b, c\",no\n", 4, "not closed"},
		"quotes that pair":        {start + "\"a,yes\nb,yes\nc 5\",no\n", 4, "up to line 6"},
		"pair, label first":       {"label,text\nyes,\"a\nno,b 5\"\nno,c\n", 2, "up to line 3"},
		"title, no header":        {"Survey\na,yes\nb,yes\n", 1, "found 1"},
		"Latin-1":                 {start + "caf\xe9,no\n", 4, "UTF-8"},
		"Latin-1 with mark":       {"\ufeff" + start + "caf\xe9,no\n", 4, "UTF-8"},
		"bare UTF-16":             {"t\x00,\x00l\x00", 1, "UTF-16"},
		"empty":                   {"\ufeff \n", 0, "empty"},
		"header only":             {"text,label\n", 0, "no rows"},
		"workbook":                {"PK\x03\x04\x14", 0, ".xlsx"},
		"saved again":             {"id,text;;\n\"1,\"\"a\";;\nb;;\n", 2, "wrong separator"},
		"padded by a spreadsheet": {"text,label;\na,yes;\n", 1, "wrong separator"},
		"cut UTF-16":              {"\xff\xfea\x00b", 0, "middle of a character"},
		"Parquet":                 {"PAR1\x15\x04", 0, "Parquet"},
		"cut JSON":                {"{\"a\":1}\n\n{\"a\":", 3, "JSON is broken"},
		"JSON list":               {"{\"a\":1}\n[1]", 2, "not a JSON object"},
		"huge cell":               {start + strings.Repeat("x", MaxCellBytes+1) + ",no", 4, "limit of 1 MiB"},
		"huge line":               {start + strings.Repeat("x", MaxLineBytes+1), 4, "limit of 8 MiB"},
		"too many columns":        {strings.Repeat("x,", MaxColumns+1), 1, "limit of 1000"},
	} {
		_, err := Parse("data.txt", []byte(c.content), hints)
		fault, ok := errors.AsType[*Error](err)
		if !ok || fault.Path != "data.txt" || fault.Line != c.line || !strings.Contains(fault.Cause, c.cause) {
			t.Errorf("%s: got %v, want line %d and %q", name, err, c.line, c.cause)
		}
	}
}

func TestReadRefusesWhatIsNoSmallFile(t *testing.T) {
	folder := t.TempDir()
	huge := filepath.Join(folder, "huge.csv")
	if err := errors.Join(os.WriteFile(huge, nil, 0o600), os.Truncate(huge, MaxFileBytes+1)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{folder: "a folder", huge: "limit of 512 MiB", huge + "x": "no such file"} {
		if _, err := Read(path, hints); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestWrittenCSVReadsBack(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var want [][]string
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`[a"é][a",;|\n ]{0,12}[a",]`), 1, 20).Draw(t, "texts") {
			want = append(want, []string{text, rapid.SampledFrom([]string{"yes", "no"}).Draw(t, "label")})
		}
		var content strings.Builder
		writer := csv.NewWriter(&content)
		writer.Comma = rapid.SampledFrom(separators).Draw(t, "separator").symbol
		if err := writer.WriteAll(append([][]string{{"text", "label"}}, want...)); err != nil {
			t.Fatal(err)
		}
		got, err := Parse("data.csv", []byte(content.String()), hints)
		if err != nil || !reflect.DeepEqual(cellsOf(got), want) {
			t.Fatalf("%q read as %+v, %v", content.String(), got, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"Title\ntext,label\n\"a\nb\",1\n", "\"a\t1\nb\"\t0\n", "{\"a\":[1]}\n{\"b\":null}", "\xff\xfea\x00", "text\nlabel", ",;\n"} {
		f.Add([]byte(seed))
	}
	fuzzFile(f, "data.txt")
}

// fuzzFile checks that any content gives a well-formed table or an error that names the file.
func fuzzFile(f *testing.F, path string) {
	f.Fuzz(func(t *testing.T, content []byte) {
		got, err := Parse(path, content, Hints{Names: hints.Names, OneColumn: len(content)%2 == 1})
		if err != nil {
			if _, ok := errors.AsType[*Error](err); !ok {
				t.Fatalf("%v does not name the file", err)
			}
			return
		}
		line := 0
		for _, row := range got.Rows {
			if row.Line <= line || len(row.Cells) != len(got.Columns) || filled(row.Cells) == 0 || !every(row.Cells, utf8.ValidString) {
				t.Fatalf("row %+v after line %d, under %+v", row, line, got.Columns)
			}
			line = row.Line
		}
	})
}
