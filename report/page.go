package report

import (
	"crypto/sha256"
	_ "embed" // the page's template, style and script
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"
	"strings"
)

// htmlOpening tells our reports from other files.
const htmlOpening = "<!doctype html>\n<!-- written by tipster report -->\n"

// part is one run, or the comparison of several.
type part struct {
	ID, Title, Subtitle string
	Sections            []section
}

// section is shown in the order of its fields. One with no title is left out.
type section struct {
	ID, Title string
	Verdict   *verdict
	Text      []string
	Request   *passage
	Passages  []passage
	Turns     [][2]passage
	Figures   []Figure
	Table     *table
	Cards     []card
	Points    []string
	Facts     []field
	Remarks   []string // small print, such as what was left out
}

type verdict struct {
	Tone, Headline, Detail string
	Tiles                  []tile
}

type tile struct{ Name, Value, Under string }

// passage is a text to copy.
type passage struct {
	Name, Text string
	Folded     bool
	Excerpt    bool // not the whole text, so there is nothing to copy
}

type table struct {
	Header []string
	Rows   []tableRow
}

type tableRow struct {
	Name, Link string
	Cells      []string
}

// card is an example or a candidate.
type card struct {
	Title  string
	Badges []string
	Fields []field
}

type field struct{ Name, Text, Tone string }

// The tones of a verdict or a field.
const good, bad, unsure = "good", "bad", "unsure"

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Only what this package drew or wrote is marked as safe. Everything from a run passes through html/template.
var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
	"shown":  visible,
	"exact":  exact,
	"style":  func() template.CSS { return template.CSS(style) },
	"script": func() template.JS { return template.JS(script) },
	"policy": contentPolicy,
	"inline": func(f Figure) template.HTML { return template.HTML(f.SVG) },
	"file": func(kind string, content []byte) template.URL {
		return template.URL("data:" + kind + ";charset=utf-8;base64," + base64.StdEncoding.EncodeToString(content))
	},
}).Parse(pageSource))

// exact gives a text as JSON, for the copy button, if the page cannot show it as it is.
func exact(text string) string {
	if visible(text) == text && !strings.HasPrefix(text, "\n") {
		return ""
	}
	quoted, _ := json.Marshal(text) // any string can be
	return string(quoted)
}

// contentPolicy has the browser refuse every request, and every script but ours.
func contentPolicy() string {
	sum := sha256.Sum256([]byte(script))
	return "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; script-src 'sha256-" +
		base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// WriteHTML writes the report as one page that needs no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	if _, err := io.WriteString(w, htmlOpening); err != nil {
		return err
	}
	return pageTemplate.Execute(w, r.parts)
}
