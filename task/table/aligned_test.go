package table

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAlignedFilesByAnyName(t *testing.T) {
	inFolder(t, map[string]string{
		"a.src": "text,label\r\n\r\n\"b\tc", "a.tgt.gz": string(gzipped([]byte("x\n\ny, z\n\n"))),
		"b.source": "text,label\r\n\r\n\"b\tc", "b.target": "x\n\nother",
	})
	other, err := Read("b", hints)
	if err != nil {
		t.Fatal(err)
	}
	sums := map[string]bool{other.SHA256: true}
	for _, path := range []string{"a", "a.src", "./a.tgt.gz"} {
		got, err := Read(path, hints)
		if err != nil {
			t.Fatal(err)
		}
		wantTable(t, got, []string{"input", "target"}, []string{"text,label", "x"}, []string{"\"b\tc", "y, z"})
		if sums[got.SHA256] = true; got.Rows[1].Line != 3 || len(sums) != 2 {
			t.Errorf("%s: got line %d and checksums %v", path, got.Rows[1].Line, sums)
		}
	}
}

func TestSeveralReferencesAreAList(t *testing.T) {
	files := map[string]string{"a.test.orig": "in"}
	for i := range 11 {
		files[fmt.Sprint("a.test.simp.", i)] = fmt.Sprint(i)
	}
	inFolder(t, files)
	got, err := Read("a.test.simp.3", hints)
	if err != nil || !got.Columns[1].Nested {
		t.Fatal(got, err)
	}
	wantTable(t, got, []string{"input", "target"}, []string{"in", `["0","1","2","3","4","5","6","7","8","9","10"]`})
}

func TestAlignedFaults(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"a.tgt, line 2: this file has 1 lines but a.src has 2": {"a.src": "a\nb", "a.tgt": "x"},
		"a.src, line 2: the line is empty, but not in a.tgt":   {"a.src": "a\n \nc", "a.tgt": "x\ny\nz"},
		"missing between a.tgt.0 and a.tgt.2":                  {"a.src": "a", "a.tgt.0": "x", "a.tgt.2": "y"},
		"both a.target and a.tgt fit":                          {"a.src": "a", "a.tgt": "x", "a.target": "y"},
		"no file of its targets, such as a.tgt":                {"a.src": "Well then, it is a long way\nSo be it, we will go there"},
	} {
		inFolder(t, files)
		_, err := Read("a.src", hints)
		wantError(t, err, want)
	}
}

func TestSourceAloneIsNewInputs(t *testing.T) {
	inFolder(t, map[string]string{"a.src": "a,b\nc,d"})
	got, err := Read("a.src", Hints{OneColumn: true})
	if err != nil {
		t.Fatal(err)
	}
	wantTable(t, got, []string{"input"}, []string{"a,b"}, []string{"c,d"})
}

func FuzzAligned(f *testing.F) {
	f.Add("a\n\nb", "x\r\n\r\ny\n")
	f.Fuzz(func(t *testing.T, source, target string) {
		inFolder(t, map[string]string{"a.src": source, "a.tgt": target})
		got, err := Read("a", hints)
		if _, refused := errors.AsType[*Error](err); refused {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		for _, row := range got.Rows {
			if filled(row.Cells) != 2 || strings.Contains(row.Cells[0]+row.Cells[1], "\n") {
				t.Fatalf("got %+v", row)
			}
		}
	})
}
