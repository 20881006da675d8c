package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"tipster/internal/sheet"
)

// plot is a chart of lines or dots over two axes.
type plot struct {
	name, title, caption string
	x, y                 string // what the axes measure; x is a whole number
	series               []series
	links                [][2]point // drawn beneath the dots
}

type series struct {
	key
	points []point
	dots   float64 // their radius, if the points are not joined
}

type point struct {
	x, y float64
	of   *candidate // if it stands for one
}

const (
	mostPoints = 300 // of a line
	markedUpTo = 40  // a line with so few points shows each
	plotHeight = 170.0
)

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// figures gives the plot as a figure, or none if it has no points.
func (p plot) figures() []Figure {
	p.clean()
	if len(p.series) == 0 {
		return nil
	}
	var keys []key
	var xs, ys []float64
	for _, s := range p.series {
		keys = append(keys, s.key)
		for _, at := range s.points {
			xs, ys = append(xs, at.x), append(ys, at.y)
		}
	}
	var c canvas
	top := c.heading(p.title, keys)
	bottom := top + plotHeight
	y := newAxis(ys, !slices.ContainsFunc(ys, func(y float64) bool { return y != math.Trunc(y) }) && slices.Max(ys) > 1, bottom, top)
	left := margin
	for _, label := range y.ticks {
		left = max(left, margin+textWidth(label)+6)
	}
	x := newAxis(xs, true, left, figureWidth-margin-12)
	for place, label := range y.ticks {
		c.line(x.from, place, x.to, place, 1, rule)
		c.text(left-6, place+4, "end", faint, label)
	}
	for place, label := range x.ticks {
		c.text(place, bottom+lineHeight, "middle", faint, label)
	}
	c.text((x.from+x.to)/2, bottom+2*lineHeight, "middle", faint, p.x)
	for _, link := range p.links {
		c.line(x.place(link[0].x), y.place(link[0].y), x.place(link[1].x), y.place(link[1].y), 0.6, grey)
	}
	for _, s := range p.series {
		s.draw(&c, x, y)
	}
	return []Figure{c.figure(p.name, p.title, p.caption, bottom+2*lineHeight+10, p.records())}
}

// clean drops what cannot be drawn and thins long lines, and says so in the caption.
func (p *plot) clean() {
	var kept []series
	dropped, pooled := 0, 1
	for _, s := range p.series {
		points := slices.DeleteFunc(slices.Clone(s.points), func(at point) bool { return !finite(at.x) || !finite(at.y) })
		dropped += len(s.points) - len(points)
		if size := (len(points) + mostPoints - 1) / mostPoints; size > 1 && s.dots == 0 {
			points, pooled = means(points, size), max(pooled, size)
		}
		if s.points = points; len(points) > 0 {
			kept = append(kept, s)
		}
	}
	if p.series = kept; pooled > 1 {
		p.caption += fmt.Sprintf(" Each point is the mean of up to %s values in a row.", number(pooled))
	}
	if dropped > 0 {
		p.caption += fmt.Sprintf(" Left out as not finite: %s.", counted(dropped, "value"))
	}
}

func means(points []point, size int) (thinned []point) {
	for run := range slices.Chunk(points, size) {
		var sum point
		for _, at := range run {
			sum.x, sum.y = sum.x+at.x, sum.y+at.y
		}
		thinned = append(thinned, point{x: sum.x / float64(len(run)), y: sum.y / float64(len(run))})
	}
	return thinned
}

func (s series) draw(c *canvas, x, y axis) {
	radius := s.dots
	if radius == 0 {
		places := make([]string, len(s.points))
		for i, at := range s.points {
			places[i] = fmt.Sprintf("%.1f %.1f", x.place(at.x), y.place(at.y))
		}
		c.path("M"+strings.Join(places, "L"), 1.8, s.paint)
		if radius = 2.4; len(s.points) > markedUpTo {
			return
		}
	}
	for _, at := range s.points {
		c.dot(x.place(at.x), y.place(at.y), radius, s.paint)
	}
}

func (p plot) records() [][]string {
	records := [][]string{sheet.Texts("series", p.x, p.y)}
	if p.series[0].points[0].of != nil {
		records[0] = append(records[0], "id", "parent", "prompt")
	}
	for _, s := range p.series {
		for _, at := range s.points {
			record := append(sheet.Texts(visible(s.name)), sheet.Numbers(at.x, at.y)...)
			if c := at.of; c != nil {
				record = append(record, sheet.Texts(visible(c.ID), visible(c.Parent), visible(c.summary()))...)
			}
			records = append(records, record)
		}
	}
	return records
}
