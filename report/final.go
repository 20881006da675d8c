package report

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"tipster/eval"
)

// FinalsFile is where a study keeps its final tests, as Finals.
const FinalsFile = "final.json"

// Finals is what FinalsFile holds.
type Finals struct {
	Tests []Final `json:"final_tests"`
}

// Final is one test that all the rows of a study sat.
type Final struct {
	Task      string       `json:"task"`
	Split     string       `json:"split"`
	Rows      int          `json:"n"`
	LeftOut   int          `json:"left_out,omitempty"` // rows that a model had been tuned on
	Samples   int          `json:"samples"`
	Metric    string       `json:"metric"`
	Reference string       `json:"reference,omitempty"` // the line that gains are over
	Groups    []FinalGroup `json:"groups,omitempty"`
	Lines     []FinalLine  `json:"lines"`
}

// FinalGroup is a part of a final test's rows.
type FinalGroup struct {
	By   string `json:"by"`
	Name string `json:"name"`
	Rows int    `json:"n"`
}

// FinalLine is how one row of a study did, over its seeds.
type FinalLine struct {
	Name      string             `json:"row"`
	Seeds     int                `json:"seeds"`
	Status    string             `json:"status,omitempty"` // unless every seed has been tested
	*Standing                    // nil if none has
	PassAt    map[int]float64    `json:"pass_at,omitempty"`
	Groups    []Standing         `json:"groups,omitempty"` // one for each of the test's
	Published map[string]float64 `json:"published,omitempty"`
}

// Standing is a score, and its paired gain over the reference.
type Standing struct {
	eval.Estimate
	Gain *eval.Estimate `json:"gain,omitempty"`
}

// TextTable is a header and its lines.
type TextTable struct {
	Topic string
	Lines [][]string
}

const unmeasured = "-"

// Title says what was tested.
func (f Final) Title() string {
	return fmt.Sprintf("%s, %s x %s", f.Task, counted(f.Rows, f.Split+" row"), counted(f.Samples, "sample"))
}

// Notes says how to read the tables.
func (f Final) Notes() []string {
	note := "Brackets hold 95% intervals over the rows. They do not cover the seed, and are not widened for the number of lines."
	if f.Reference != "" {
		note += " Gains are paired, over " + f.Reference + "."
	}
	if f.LeftOut == 0 {
		return []string{note}
	}
	return []string{note, fmt.Sprintf("Left out for all lines, as a model that was given had been tuned on them: %s.", counted(f.LeftOut, f.Split+" row"))}
}

// Tables gives the scores, the published figures beside them, and the scores by each kind of group.
func (f Final) Tables() []TextTable {
	tables := []TextTable{f.scores()}
	if t := f.published(); len(t.Lines) > 1 {
		tables = append(tables, t)
	}
	for at, g := range f.Groups {
		if at == 0 || g.By != f.Groups[at-1].By {
			tables = append(tables, f.table("By "+g.By))
		}
		f.addColumn(&tables[len(tables)-1], fmt.Sprintf("%s (%d)", strings.Join(strings.Fields(g.Name), " "), g.Rows), func(l FinalLine) string {
			if at >= len(l.Groups) {
				return unmeasured
			}
			return score(l.Groups[at].Score)
		})
	}
	return tables
}

// table starts one, with a column of the lines' names.
func (f Final) table(topic string) TextTable {
	t := TextTable{topic, [][]string{{"row"}}}
	for _, l := range f.Lines {
		if l.Status != "" {
			l.Name += " (" + l.Status + ")"
		}
		t.Lines = append(t.Lines, []string{l.Name})
	}
	return t
}

func (f Final) addColumn(t *TextTable, name string, cell func(FinalLine) string) {
	t.Lines[0] = append(t.Lines[0], name)
	for i, l := range f.Lines {
		text := unmeasured
		if l.Standing != nil {
			text = cell(l)
		}
		t.Lines[i+1] = append(t.Lines[i+1], text)
	}
}

// scoreName is pass@1 where that is what the score is.
func (f Final) scoreName() string {
	if f.Metric == accuracy.Name && f.Samples > 1 {
		return "pass@1"
	}
	return f.Metric
}

func (f Final) scores() TextTable {
	t := f.table("Results")
	f.addColumn(&t, f.scoreName(), func(l FinalLine) string { return score(l.Score) + " (" + span(score, l.CI) + ")" })
	if f.Reference != "" {
		f.addColumn(&t, "gain", func(l FinalLine) string {
			switch {
			case l.Gain == nil && l.Name == f.Reference:
				return "the reference"
			case l.Gain == nil:
				return unmeasured
			case *l.Gain == eval.Estimate{}:
				return "0 (the same prompt)"
			}
			return signed(l.Gain.Score) + " (" + span(signed, l.Gain.CI) + ")"
		})
	}
	for k := 2; k <= f.Samples && slices.ContainsFunc(f.Lines, func(l FinalLine) bool { return len(l.PassAt) >= k }); k++ {
		if name := fmt.Sprint("pass@", k); bits.OnesCount(uint(k)) == 1 || k == f.Samples {
			f.addColumn(&t, name, func(l FinalLine) string { return f.ours(l, name) })
		}
	}
	return t
}
