package task

import (
	"slices"
	"strings"
	"testing"

	"tipster/task/table"
)

func TestLabelNamesOfAFile(t *testing.T) {
	read := func(labels []string, targets ...string) (got []string, err error) {
		l, err := newLoader(Spec{Labels: labels})
		if err != nil {
			t.Fatal(err)
		}
		file := &table.Table{Path: "a.parquet", Columns: []table.Column{{Name: "text"}, {Name: "label", Labels: []string{"neg", "pos"}}}}
		for i, target := range targets {
			file.Rows = append(file.Rows, table.Row{Line: i + 1, Cells: []string{"text", target}})
		}
		if err := l.read(test, file, true); err != nil {
			return nil, err
		}
		err = prepareLabels(l)
		for _, e := range l.given[test] {
			got = append(got, e.Target)
		}
		return got, err
	}
	for labels, want := range map[string]string{
		"": "neg pos", "bad good": "bad good", "pos neg": "neg pos", "0 1": "0 1", "-1=none 0=a 1=b": "a none b",
	} {
		if got, err := read(strings.Fields(labels), "0", "-1", "1"); err != nil || strings.Join(got, " ") != want {
			t.Errorf("--labels %q gives %q, %v", labels, got, err)
		}
	}
	if _, err := read(nil, "-1", "-1"); err == nil || !strings.Contains(err.Error(), "unlabelled") {
		t.Errorf("a hidden test set gives %v", err)
	}
}

func FuzzGivenLabels(f *testing.F) {
	for _, seed := range []string{"no,yes", "-1=no, 1 = yes", "0=1,1=2", "a,A.", "<=5,>5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, flag string) {
		entries := strings.Split(flag, ",")
		set, err := givenLabels(entries)
		if err != nil {
			return
		}
		if len(set.names) != len(entries) || slices.Contains(set.names, "") {
			t.Fatalf("%q gives %q", flag, set.names)
		}
		for key, name := range set.byKey {
			if !slices.Contains(set.names, name) {
				t.Fatalf("%q: %q stands for %q, which is no label", flag, key, name)
			}
		}
	})
}
