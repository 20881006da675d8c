package report

import (
	"slices"

	"tipster/eval"
	"tipster/internal/sheet"
)

// ranges is a chart of estimates with their intervals, a few under each name.
type ranges struct {
	name, title, caption string
	of, measure          string // what a row is, and what the axis measures
	keys                 []key
	rows                 []rangeRow
	differences          bool // zero is marked
}

type rangeRow struct {
	name      string
	n         int
	estimates []eval.Estimate // one for each key
}

func (r ranges) figure() Figure {
	const pitch = 11.0
	values := []float64{0}
	records := [][]string{sheet.Texts(r.of, "series", r.measure, "low", "high", "rows")}
	for _, row := range r.rows {
		for i, e := range row.estimates {
			values = append(values, e.CI[0], e.CI[1])
			records = append(records, slices.Concat(sheet.Texts(visible(row.name), r.keys[i].name), sheet.Numbers(e.Score, e.CI[0], e.CI[1], float64(row.n))))
		}
	}
	var c canvas
	top := c.heading(r.title, r.keys)
	height := lineHeight + 8 + pitch*float64(len(r.keys))
	bottom := top + height*float64(len(r.rows))
	x := newAxis(values, false, margin+10, figureWidth-margin-10)
	for place, label := range x.ticks {
		c.line(place, top, place, bottom, 1, rule)
		c.text(place, bottom+lineHeight, "middle", faint, label)
	}
	c.text(figureWidth/2, bottom+2*lineHeight, "middle", faint, fitted(r.measure, figureWidth/2)+", with 95% intervals")
	write := score
	if r.differences {
		write = signed
	}
	for at, row := range r.rows {
		y, figures := top+height*float64(at)+14, ""
		c.line(x.from, y-14, x.to, y-14, 1, rule)
		if r.differences {
			c.line(x.place(0), y+5, x.place(0), y-14+height, 1.5, grey)
		}
		for i, e := range row.estimates {
			if i > 0 {
				figures += " → "
			}
			figures += write(e.Score)
			level := y + pitch*float64(i+1)
			c.line(x.place(e.CI[0]), level, x.place(e.CI[1]), level, 2, r.keys[i].paint)
			c.dot(x.place(e.Score), level, 4, r.keys[i].paint)
		}
		c.text(x.from+4, y, "start", ink, fitted(row.name, x.to-x.from-textWidth(figures)-24))
		c.text(x.to-4, y, "end", faint, figures)
	}
	return c.figure(r.name, r.title, r.caption, bottom+2*lineHeight+10, records)
}
