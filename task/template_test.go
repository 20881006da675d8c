package task

import (
	"strings"
	"testing"

	"tipster/task/table"
)

var mail = &table.Table{Columns: []table.Column{{Name: "subject"}, {Name: "body"}}}

func TestTemplateLeavesCellsAsText(t *testing.T) {
	cells := []string{"{body} {{", "%s $1"}
	for source, want := range map[string]string{
		"body":               "%s $1",
		"{subject}: {body}":  "{body} {{: %s $1",
		"{ Body }{2}":        "%s $1%s $1",
		`{{"b": "{body}"}}.`: `{"b": "%s $1"}.`,
	} {
		parsed, err := parseTemplate(mail, source)
		if err != nil {
			t.Fatal(err)
		}
		if got := parsed.fill(cells); got != want {
			t.Errorf("%q gives %q, want %q", source, got, want)
		}
		if got := parsed.fill([]string{"", ""}); got != "" {
			t.Errorf("%q makes the input %q of empty cells", source, got)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("a {b} }} {", "{subject}")
	f.Fuzz(func(t *testing.T, text, cell string) {
		source := strings.NewReplacer("{", "{{", "}", "}}").Replace(text) + "{body}"
		parsed, err := parseTemplate(mail, source)
		if err != nil {
			t.Fatal(err)
		}
		if got := parsed.fill([]string{"", cell}); cell != "" && got != text+cell {
			t.Fatalf("%q with %q gives %q", source, cell, got)
		}
	})
}
