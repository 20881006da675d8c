package report

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"tipster/eval"
)

// readFinals gives a part for each final test of the studies among the folders.
func readFinals(folders []string) (parts []part, _ error) {
	for _, folder := range folders {
		_, finals, err := readJSON[Finals](filepath.Join(folder, FinalsFile))
		if err != nil {
			return nil, err
		}
		if finals == nil {
			continue
		}
		for _, f := range finals.Tests {
			id := fmt.Sprint("final-", len(parts)+1)
			parts = append(parts, newPart(id, "Final test: "+f.Task+", "+f.Split, f.Title(), f.sections()))
		}
	}
	return parts, nil
}

func (f Final) sections() (sections []section) {
	for i, t := range f.Tables() {
		s := section{ID: fmt.Sprint("table-", i+1), Title: t.Topic, Table: &table{Header: t.Lines[0]}}
		for _, line := range t.Lines[1:] {
			s.Table.Rows = append(s.Table.Rows, tableRow{Name: line[0], Cells: line[1:]})
		}
		sections = append(sections, s)
	}
	sections[0].Figures, sections[0].Remarks = f.figures(), f.Notes()
	if figures := f.passAtFigures(); len(figures) > 0 {
		sections = slices.Insert(sections, 1, section{ID: "pass-at-k", Title: "pass@k", Figures: figures})
	}
	return sections
}

func (f Final) figures() (figures []Figure) {
	scores := ranges{name: "scores", title: "Score", of: "row", measure: f.scoreName(), keys: []key{{"score", blue}}, caption: "Every row answered the same problems, with the same noise."}
	gains := ranges{name: "gains", title: "Gain over " + f.Reference, of: "row", measure: "gain in " + f.scoreName(), keys: []key{{"paired gain", blue}}, differences: true,
		caption: "An interval that includes zero does not show a difference."}
	for _, l := range f.Lines[:min(len(f.Lines), mostRanges)] {
		if l.Standing == nil {
			continue
		}
		if scores.rows = append(scores.rows, rangeRow{l.Name, f.Rows, []eval.Estimate{l.Estimate}}); l.Gain != nil {
			gains.rows = append(gains.rows, rangeRow{l.Name, f.Rows, []eval.Estimate{*l.Gain}})
		}
	}
	for _, chart := range []ranges{scores, gains} {
		if len(chart.rows) > 0 {
			figures = append(figures, chart.figure())
		}
	}
	return figures
}

// passAtFigures gives as many as it takes for each line to have its own colour. The reference is in all.
func (f Final) passAtFigures() (figures []Figure) {
	var reference, others []series
	for _, l := range f.Lines {
		switch s := passAtLine(key{l.Name, grey}, l.PassAt); {
		case len(l.PassAt) < 2:
		case l.Name == f.Reference:
			reference = []series{s}
		default:
			s.paint = palette[len(others)%len(palette)]
			others = append(others, s)
		}
	}
	for start := 0; start == 0 || start < len(others); start += len(palette) {
		figures = append(figures, plot{
			name: fmt.Sprint("pass-at-k-", len(figures)+1), title: "pass@k", x: "k", y: "pass@k", caption: passAtCaption,
			series: slices.Concat(reference, others[start:min(len(others), start+len(palette))]),
		}.figures()...)
	}
	return figures
}

const passAtCaption = "The chance that at least one of k replies to a test row is right."

func passAtLine(k key, passAt map[int]float64) series {
	s := series{key: k}
	for _, tries := range slices.Sorted(maps.Keys(passAt)) {
		s.points = append(s.points, point{x: float64(tries), y: passAt[tries]})
	}
	return s
}
