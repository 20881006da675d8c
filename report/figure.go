package report

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"html"
	"strings"
)

// Figure is a chart and the numbers that it shows.
type Figure struct {
	Name           string // of its files, without the extension
	Title, Caption string
	SVG, CSV       []byte
}

// svgOpening tells our figures from other files.
const svgOpening = `<svg xmlns="http://www.w3.org/2000/svg" class="tipster-figure"`

// A figure is drawn about as wide as a phone, so that its text stays readable there.
const (
	figureWidth = 420.0
	margin      = 14.0
	lineHeight  = 17.0
	letterWidth = 6.4 // a generous mean
)

// paint is a class that the page's style sheet colours, and the colour that it has in a file of its own.
type paint struct{ class, colour string }

var (
	ink     = paint{"ink", "#1c2330"}
	faint   = paint{"faint", "#5b6576"}
	rule    = paint{"rule", "#e2e6ec"}
	grey    = paint{"grey", "#8791a1"}
	palette = []paint{{"c0", "#2563c9"}, {"c1", "#d9690b"}, {"c2", "#11866f"}, {"c3", "#b03a9b"}, {"c4", "#8a6d00"}, {"c5", "#c9364a"}}
	blue    = palette[0]
	orange  = palette[1]
)

// canvas is the body of an SVG.
type canvas struct{ strings.Builder }

func (c *canvas) text(x, y float64, anchor string, p paint, text string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" text-anchor="%s" class="f %s" fill="%s">%s</text>`, x, y, anchor, p.class, p.colour, escaped(text))
}

func (c *canvas) line(x1, y1, x2, y2, width float64, p paint) {
	c.path(fmt.Sprintf("M%.1f %.1fL%.1f %.1f", x1, y1, x2, y2), width, p)
}

func (c *canvas) path(data string, width float64, p paint) {
	fmt.Fprintf(c, `<path d="%s" fill="none" class="s %s" stroke="%s" stroke-width="%g" stroke-linecap="round" stroke-linejoin="round"/>`, data, p.class, p.colour, width)
}

func (c *canvas) dot(x, y, radius float64, p paint) {
	fmt.Fprintf(c, `<circle cx="%.1f" cy="%.1f" r="%g" class="f %s" fill="%s"/>`, x, y, radius, p.class, p.colour)
}

// key is an entry of a legend.
type key struct {
	name  string
	paint paint
}

// heading draws the title and a legend, and gives the height that they take.
func (c *canvas) heading(title string, keys []key) (y float64) {
	x, y := margin, 22.0
	c.WriteString(`<g font-size="14" font-weight="600">`)
	c.text(x, y, "start", ink, fitted(title, figureWidth*0.8))
	c.WriteString(`</g>`)
	if len(keys) < 2 {
		return y + 14
	}
	y += lineHeight + 2
	for _, k := range keys {
		name := fitted(k.name, figureWidth-4*margin)
		width := 30 + textWidth(name)
		if x > margin && x+width > figureWidth {
			x, y = margin, y+lineHeight
		}
		c.dot(x+4, y-4, 4, k.paint)
		c.text(x+12, y, "start", faint, name)
		x += width
	}
	return y + 14
}

func (c *canvas) figure(name, title, caption string, height float64, records [][]string) Figure {
	svg := fmt.Sprintf(`%s viewBox="0 0 %g %.0f" width="%[2]g" height="%.0[3]f" role="img" aria-label="%[4]s" font-family="system-ui,sans-serif" font-size="12">`+
		`<rect class="ground" width="100%%" height="100%%" fill="#fff"/>%[5]s</svg>`, svgOpening, figureWidth, height, escaped(title), c.String())
	var table bytes.Buffer
	_ = csv.NewWriter(&table).WriteAll(records) // a buffer takes every write
	return Figure{Name: name, Title: title, Caption: caption, SVG: []byte(svg), CSV: table.Bytes()}
}

func escaped(text string) string { return html.EscapeString(visible(text)) }

func textWidth(text string) (width float64) {
	for _, r := range text {
		if width += letterWidth; r >= 0x2e80 { // from here on, scripts are mostly square
			width += letterWidth
		}
	}
	return width
}

// fitted cuts a text's middle out until it fits on a line of that width.
func fitted(text string, width float64) string {
	line := []rune(visible(strings.Join(strings.Fields(text), " ")))
	fit := string(line)
	for kept := min(len(line), int(width/letterWidth)) / 2; kept > 0 && textWidth(fit) > width; kept-- {
		fit = string(line[:kept]) + "…" + string(line[len(line)-kept:])
	}
	return fit
}
