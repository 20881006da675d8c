package task

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tipster/verifier"
)

func parityRows(changed ...Row) (rows []Row, csv string) {
	csv = "input,target\n"
	for i := range 40 {
		row := Row{Input: fmt.Sprintf(" number %d ", i), Target: []string{"even", "odd"}[i%2]}
		rows, csv = append(rows, row), csv+row.Input+","+row.Target+"\n"
	}
	copy(rows[2:], changed)
	return rows, csv
}

func parityFile(t *testing.T) string {
	_, csv := parityRows()
	path := filepath.Join(t.TempDir(), "parity.csv")
	if err := os.WriteFile(path, []byte(csv), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func halfMarks(verifier.Case, string) (float64, string, error) { return 0.5, "", nil }

func TestRowsMakeTheTaskThatTheirFileDoes(t *testing.T) {
	rows, _ := parityRows()
	built, err := Build(Spec{}, Parts{Data: rows})
	loaded, errLoad := Load(Spec{Data: parityFile(t)})
	if err != nil || errLoad != nil {
		t.Fatal(err, errLoad)
	}
	same := func(a, b Example) bool { return a.ID == b.ID && a.Input == b.Input && a.Target == b.Target }
	if built.VerifierName != "label" || built.BasePrompt != loaded.BasePrompt || len(built.Test) == 0 ||
		!slices.EqualFunc(slices.Concat(built.Train, built.Validation, built.Test), slices.Concat(loaded.Train, loaded.Validation, loaded.Test), same) {
		t.Errorf("built %+v\nloaded %+v", built, loaded)
	}
	if unchanged, _ := parityRows(); !slices.EqualFunc(rows, unchanged, func(a, b Row) bool { return a.Input == b.Input }) {
		t.Error("the caller's rows were changed")
	}
}

func TestACustomVerifierSeesAFilesRow(t *testing.T) {
	built, err := Build(Spec{Data: parityFile(t)}, Parts{Verifier: verifier.NewCustom("half", halfMarks)})
	if err != nil {
		t.Fatal(err)
	}
	first := built.Train[0]
	if verdict, err := built.Verifier.Verify(first.Case, ""); err != nil || verdict.Score != 0.5 || built.VerifierName != "go:half" || !strings.Contains(first.Fields, `"target":`) {
		t.Errorf("%s gave %+v, %v for %+v", built.VerifierName, verdict, err, first)
	}
}

func TestARunOfACustomVerifierAnswersButIsNotScoredWithoutIt(t *testing.T) {
	spec := Spec{Verifier: "go:half"}
	if _, err := DescribeUnjudged(spec); err != nil {
		t.Error(err)
	}
	described, err := Describe(spec)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := described.Verifier.Verify(verifier.Case{}, ""); err == nil {
		t.Error("a reply was scored")
	}
}

func TestBuildRefuses(t *testing.T) {
	with := func(changed ...Row) []Row { rows, _ := parityRows(changed...); return rows }
	half := verifier.NewCustom("half", halfMarks)
	for want, c := range map[string]struct {
		Spec
		Parts
	}{
		"Data (in memory), row 3: the input is empty": {Parts: Parts{Data: with(Row{Input: " ", Target: "odd"})}},
		"Val (in memory), row 1: the target is empty": {Parts: Parts{Data: with(), Val: []Row{{Input: "x"}}}},
		`row 3: the target "blue" is not one`:         {Spec{Labels: []string{"even", "odd"}}, Parts{Data: with(Row{Input: "x", Target: "blue"})}},
		"row 3: a text is not UTF-8":                  {Parts: Parts{Data: with(Row{Input: "\xff", Target: "odd"})}},
		"row 3: a text is longer":                     {Parts: Parts{Data: with(Row{Input: strings.Repeat("x", 1<<20+1)})}},
		"both a Target and References":                {Parts: Parts{Data: with(Row{Input: "x", Target: "a", References: []string{"b"}})}},
		"Parts.Data is empty":                         {Parts: Parts{Data: []Row{}}},
		"one or the other":                            {Spec{Data: "rows.csv"}, Parts{Data: with()}},
		"give no rows":                                {Spec{Task: "countdown"}, Parts{Data: with()}},
		"two verifiers, exact and go:half":            {Spec{Verifier: "exact"}, Parts{Data: with(), Verifier: half}},
		"needs a name":                                {Parts: Parts{Data: with(), Verifier: verifier.NewCustom("", halfMarks)}},
		"go:half is a function of a Go program":       {Spec{Verifier: "go:half"}, Parts{Data: with()}},
	} {
		if _, err := Build(c.Spec, c.Parts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
