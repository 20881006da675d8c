package report

import (
	"fmt"
	"slices"
	"strings"

	"tipster/eval"
)

// mostRanges is how many runs a figure shows. The table has them all.
const mostRanges = 60

// section sets the runs of one test side by side.
func (h *heat) section(id string) section {
	first := h.entries[0]
	s := section{ID: id, Title: strings.TrimPrefix(first.task+", "+h.metric, ", ")}
	scores := ranges{name: id + "-scores", title: "Test score", of: "run", measure: h.metric, keys: []key{baseKey, learnedKey}, caption: "Each run on its own test rows."}
	differences := ranges{name: id + "-differences", title: "Difference from " + h.reference, of: "run", measure: "difference in " + h.metric, keys: []key{{"paired difference", blue}}, differences: true,
		caption: "Paired on the rows that both runs were tested on. An interval that includes zero does not show a difference. The intervals do not cover the seed, and are not widened for the number of runs."}
	progress := plot{name: id + "-training", title: "Training score", x: "student calls", y: "score", caption: "The mean of each step's prompts, on that run's training rows and under its own reward."}
	s.Table = &table{Header: []string{"Run", "Rows", "Base", "Learned", "Gain (95% interval)"}}
	pairs := slices.ContainsFunc(h.entries, func(e entry) bool { return e.paired != nil })
	if pairs {
		s.Table.Header = append(s.Table.Header, "Against "+h.reference)
	}
	if slices.ContainsFunc(h.entries, func(e entry) bool { return e.tunes }) {
		scores.keys = []key{{"before", grey}, {"after", blue}}
		s.Remarks = append(s.Remarks, "For a run that tunes its student, base is the starting student and learned is the tuned one.")
	}
	var unpaired []string
	for i, e := range h.entries {
		gain, against := withSpan(signed, e.gain), ""
		if e.baseKept {
			gain = "base prompt kept"
		}
		switch {
		case e.paired != nil:
			against = withSpan(signed, e.paired.estimates[0]) + " on " + counted(e.paired.n, "row")
		case e.name == h.reference:
			against = "the reference"
		default:
			against, unpaired = "not paired", append(unpaired, e.name)
		}
		cells := []string{number(e.n), score(e.base.Score), score(e.learned.Score), gain, against}
		s.Table.Rows = append(s.Table.Rows, tableRow{e.name, e.link, cells[:len(s.Table.Header)-1]})
		if i >= mostRanges {
			continue
		}
		scores.rows = append(scores.rows, rangeRow{e.name, e.n, []eval.Estimate{e.base, e.learned}})
		if e.paired != nil {
			differences.rows = append(differences.rows, *e.paired)
		}
		e.progress.paint = palette[i%len(palette)]
		progress.series = append(progress.series, e.progress)
	}
	s.Figures = []Figure{scores.figure()}
	if len(h.entries) == 1 {
		s.Text = []string{"No other run had this test."}
		return s
	}
	if len(differences.rows) > 0 {
		s.Figures = append(s.Figures, differences.figure())
	}
	if len(h.entries) <= len(palette) {
		s.Figures = append(s.Figures, progress.figures()...)
	}
	s.Text = h.cautions()
	if len(unpaired) > 0 {
		s.Remarks = append(s.Remarks, "Not paired, as their folders do not give every test row's result: "+strings.Join(unpaired, ", ")+".")
	}
	if len(h.entries) > mostRanges {
		s.Remarks = append(s.Remarks, fmt.Sprintf("The figures show the first %d runs.", mostRanges))
	}
	return s
}

func (h *heat) cautions() []string {
	fewest, most := h.entries[0].n, h.entries[0].n
	var students []string
	for _, e := range h.entries {
		if fewest, most = min(fewest, e.n), max(most, e.n); !slices.Contains(students, e.student) {
			students = append(students, e.student)
		}
	}
	text := []string{"These runs were tested on the same " + counted(most, "row") + "."}
	if fewest < most {
		text[0] = fmt.Sprintf("These runs share a test split, but were tested on different numbers of its rows: from the first %s to the first %s. So compare them by the paired differences, not by their scores.", number(fewest), number(most))
	}
	if len(students) > 1 {
		text = append(text, "They have different students, so a difference need not be due to the prompt: "+strings.Join(students, ", ")+".")
	}
	return text
}
