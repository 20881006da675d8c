package report

import (
	"bytes"
	"encoding/csv"
	"html"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// built is a report, with its page as text.
type built struct {
	*Report
	t    testing.TB
	page string
}

func build(t testing.TB, dirs ...string) built {
	t.Helper()
	r, err := Build(t.Context(), dirs...)
	must(t, err)
	var page strings.Builder
	must(t, r.WriteHTML(&page))
	return built{r, t, page.String()}
}

// says wants each phrase on the page or, if it starts with "!", the rest of it absent.
func (b built) says(phrases ...string) built {
	b.t.Helper()
	text := strings.ReplaceAll(html.UnescapeString(b.page), "\u00a0", " ")
	for _, phrase := range phrases {
		if absent, negated := strings.CutPrefix(phrase, "!"); strings.Contains(text, absent) == negated {
			b.t.Errorf("the page fails %q", phrase)
		}
	}
	return b
}

// table is a figure's CSV, without its header.
func (b built) table(name string) [][]string {
	b.t.Helper()
	at := slices.IndexFunc(b.Figures(), func(f Figure) bool { return f.Name == name })
	if at < 0 {
		b.t.Fatalf("there is no figure %s", name)
	}
	records, err := csv.NewReader(bytes.NewReader(b.Figures()[at].CSV)).ReadAll()
	must(b.t, err)
	return records[1:]
}

// column gives some of a figure's cells, a row at a time.
func (b built) column(name string, columns ...int) string {
	b.t.Helper()
	var rows []string
	for _, record := range b.table(name) {
		var cells []string
		for _, column := range columns {
			cells = append(cells, record[column])
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return strings.Join(rows, ", ")
}

func parsed(t testing.TB, cell string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(cell, 64)
	must(t, err)
	return value
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantError(t testing.TB, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got the error %v, want one with %q", err, phrase)
	}
}
