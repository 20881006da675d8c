package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
	"tipster/task"
)

// markup would run a script, or ask for a file beside the page, wherever it was not escaped.
const markup = `=1+1 "'></pre></title></text></svg></script><script>window.injected=1</script><img src=probe.png onerror="window.injected=1">` +
	`{{.Title}} ${x} %s <|im_end|> &amp; ]]> <!--`

var hostile = markup + "\x00\x1b[31m\r\n\u202e\uffff" + strings.Repeat("W", 150)

// hostileRuns are two runs with such text wherever a user or a model can put any.
func hostileRuns(t *testing.T) []string {
	var dirs []string
	for _, name := range []string{"=a<img src=probe.png>", "@b{{.}}" + strings.Repeat("W", 100)} {
		s := newScene(t)
		s.dir, s.instruction = filepath.Join(s.dir, "..", "..", name), "\n"+hostile
		s.demonstrations = []task.Turn{{Input: markup, Output: hostile}}
		s.result.Notes = []string{hostile}
		s.result.Base.Metrics = map[string]float64{hostile: 0, "accuracy": 0.5}
		for _, key := range []string{"task", "method", "student", "base_prompt"} {
			s.manifest[key] = hostile
		}
		s.prompts[1] = prompt("won", "base", hostile, object{"chosen": true, "step": 1})
		for i, row := range s.rows {
			row["input"], row["target"], row["group"] = hostile, markup+row["target"].(string), "-"+hostile+strconv.Itoa(i%2)
		}
		for _, line := range s.rollouts["test"] {
			line["output"], line["feedback"] = hostile, hostile
		}
		s.rollouts["train"] = s.rollouts["test"]
		dirs = append(dirs, s.write())
	}
	return dirs
}

func TestTextStaysText(t *testing.T) {
	b := build(t, hostileRuns(t)...).says(markup + `\x00\x1b[31m\r` + "\n" + `\u202e\uffff`)
	same(t, strings.Count(b.page, "<script"), 1)
	for _, live := range []string{"<img", "<|im_end|>", "\x00", "\x1b", "\r", "ZgotmplZ"} {
		if strings.Contains(b.page, live) {
			t.Errorf("the page has %q", live)
		}
	}
	guarded := 0
	for _, f := range b.Figures() {
		checkSVG(t, f.SVG)
		for _, row := range b.table(f.Name) {
			for _, cell := range row {
				if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
					t.Errorf("%s.csv has the formula %q", f.Name, cell)
				}
				if strings.HasPrefix(cell, "'"+markup) {
					guarded++
				}
			}
		}
	}
	if guarded == 0 {
		t.Error("no CSV has the text")
	}
}

// checkSVG wants well-formed XML of our own elements, with finite coordinates.
func checkSVG(t interface{ Fatalf(string, ...any) }, svg []byte) {
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatalf("%v in %s", err, svg)
		}
		if element, ok := token.(xml.StartElement); ok {
			if !slices.Contains([]string{"svg", "rect", "g", "text", "path", "circle"}, element.Name.Local) {
				t.Fatalf("an element %s in %s", element.Name.Local, svg)
			}
			for _, attribute := range element.Attr {
				if attribute.Name.Local != "aria-label" && (strings.Contains(attribute.Value, "NaN") || strings.Contains(attribute.Value, "Inf")) {
					t.Fatalf("%v in %s", attribute, svg)
				}
			}
		}
	}
}

func TestAnyNumbersAndNamesMakeAFigure(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		s := series{key: key{rapid.String().Draw(t, "name"), blue}}
		for i, y := range rapid.SliceOfN(rapid.OneOf(rapid.Float64Range(-1e30, 1e30), rapid.SampledFrom([]float64{0, 1, 5e-324, math.NaN(), math.Inf(1)})), 0, 5).Draw(t, "values") {
			s.points = append(s.points, point{x: float64(i), y: y})
		}
		for _, f := range (plot{title: s.name, series: []series{s, s}}).figures() {
			checkSVG(t, f.SVG)
		}
	})
}
