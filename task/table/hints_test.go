package table

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestPunctuationIsNoSeparator(t *testing.T) {
	for content, want := range map[string][]string{
		"a,b\t1\nc,d\t0\ne,f\t1\n":      {"a,b", "1"},
		"a,b\t1\nc,d\t\ne,f\t1\n":       {"a,b", "1"},
		"a, b\t1\nc, d\t0\t\ne, f\t1\n": {"a, b", "1"},
		"a, b;1\nc, d;0\ne, f;1\n":      {"a, b", "1"},
		"a, b|1\nc, d|0\ne, f|1\n":      {"a, b", "1"},
		"a; b,1\nc; d,0\ne; f,1\n":      {"a; b", "1"},
		"a\tb,1\nc,0\ne,1\n":            {"a\tb", "1"},
		"a b, 1\nc d, 0\ne f, 1\n":      {"a b", "1"},
	} {
		if got := mustParse(t, "data.txt", content, hints); len(got.Rows) != 3 || !reflect.DeepEqual(got.Rows[0].Cells, want) {
			t.Errorf("%q: got %q", content, cellsOf(got))
		}
	}
	_, err := Parse("data.txt", []byte("a,b\t1\nc,d\ne,f\t1\n"), hints)
	wantError(t, err, "line 2", "separated by a tab")
}

func TestFilesOfInputsAlone(t *testing.T) {
	one := Hints{Names: hints.Names, OneColumn: true}
	for _, c := range []struct {
		path, content string
		want          [][]string
	}{
		{"a.txt", "Hi,you\n\n\"Jaws\",again\r\n", [][]string{{""}, {"Hi,you"}, {`"Jaws",again`}}},
		{"a.txt", "question\nWhy?", [][]string{{""}, {"question"}, {"Why?"}}},
		{"a.txt", "Hi, you\t1\nBye\t0", [][]string{{"", ""}, {"Hi, you", "1"}, {"Bye", "0"}}},
		{"/dev/stdin", "Hi, you\n\"Bye, then\n", [][]string{{""}, {"Hi, you"}, {`"Bye, then`}}},
		{"/dev/stdin", "text\n\"a\nb\"\n", [][]string{{"text"}, {"a\nb"}}},
		{"a.csv", "Text\n\"a, \"\"b\"\"\nc\"\nd, e\nf\n", [][]string{{"Text"}, {"a, \"b\"\nc"}, {"d, e"}, {"f"}}},
		{"a.csv", "a\nb, c\nd\nquestion\n", [][]string{{""}, {"a"}, {"b, c"}, {"d"}, {"question"}}},
		{"a.csv", "id,text\n1,a\n", [][]string{{"id", "text"}, {"1", "a"}}},
		{"a.json", `["a", "b"]`, [][]string{{"input"}, {"a"}, {"b"}}},
	} {
		wantTable(t, mustParse(t, c.path, c.content, one), c.want...)
	}
	_, err := Parse("a.csv", []byte("id,text\n1,a,b\n2,c\n"), one)
	wantError(t, err, "line 2", "found 3")
}

func TestVerbatimKeepsEveryCell(t *testing.T) {
	verbatim := Hints{Names: hints.Names, Verbatim: true}
	huge := `"` + strings.Repeat("x", MaxLineBytes) + `"`
	got := mustParse(t, "a.jsonl", `{"a":" x ","b":"[1]"}`+"\n"+`{"a":"","b":[1]}`+"\n{}\n"+`{"a":null,"b":`+huge+"}", verbatim)
	wantTable(t, got, []string{"a", "b"}, []string{`" x "`, `"[1]"`}, []string{`""`, "[1]"}, []string{"", ""}, []string{"null", huge})
	plain := mustParse(t, "a.csv", "text, label\n x , y\n \n,\n", verbatim)
	wantTable(t, plain, []string{"text", "label"}, []string{" x ", " y"}, []string{"", ""})
	if !got.RawJSON || plain.RawJSON {
		t.Errorf("RawJSON is %v for JSON and %v for CSV", got.RawJSON, plain.RawJSON)
	}
}

func TestReadTakesAPipe(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	_, err = writer.Write(gzipped([]byte("text,label\na,yes\n")))
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	got, err := Read(fmt.Sprintf("/dev/fd/%d", reader.Fd()), hints)
	if err != nil {
		t.Fatal(err)
	}
	wantTable(t, got, []string{"text", "label"}, []string{"a", "yes"})
}
