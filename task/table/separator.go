package table

import (
	"slices"
	"strings"
)

const (
	sampleRows      = 200    // decide the separator
	sampleLines     = 10_000 // at most, in those rows
	consistentShare = 0.9    // of rows that a separator cuts alike in a table, broken rows allowed for
)

type separator struct {
	symbol rune
	name   string
}

// separators are in order of preference.
var separators = []separator{{'\t', "tab"}, {',', "comma"}, {';', "semicolon"}, {'|', "bar"}}

// evidence is how well a separator cuts the first rows.
type evidence struct {
	separator
	share  float64 // of rows that it cuts into the most common number of cells
	weight float64 // that share, less the rows in which it may be punctuation
	names  int     // the most likely names in a row that could be a header
}

// findSeparator picks the one that cuts the first rows most evenly. A header that it cuts into
// likely names outweighs that, so that a file of broken rows is still reported as such.
func findSeparator(text string, hints Hints) evidence {
	lines := strings.SplitN(text, "\n", sampleLines+1)
	best := evidence{separator: separators[1]}
	for _, candidate := range separators {
		if found := candidate.weigh(text, lines, hints); found.score() > best.score() {
			best = found
		}
	}
	return best
}

func (e evidence) score() float64 {
	if e.names >= 2 {
		return e.weight + 1
	}
	return e.weight
}

// makesTable tells a table from a file of inputs that happen to hold the separator.
func (e evidence) makesTable(extension string) bool {
	switch {
	case e.names >= 2:
		return true
	case extension == ".txt":
		return e.symbol == '\t' && e.share >= consistentShare
	case extension == ".csv" || extension == ".tsv":
		return e.names > 0 || e.share >= consistentShare
	}
	return e.weight >= consistentShare
}

func (s separator) weigh(text string, lines []string, hints Hints) evidence {
	var sample []Row
	for row, err := range records(text, s.symbol, false) {
		if len(sample) == sampleRows || row.Line > sampleLines {
			break
		}
		trimAll(row.Cells)
		if err == nil && filled(row.Cells) == 0 {
			continue
		}
		if filled(row.Cells) == 1 {
			row.Cells = nil // separators that part nothing are no evidence
		}
		sample = append(sample, row)
	}
	found := evidence{separator: s}
	width, count := commonWidth(sample)
	if width < 2 {
		return found
	}
	for i, row := range sample {
		if len(row.Cells) == width {
			found.weight += s.trust(row, lines[row.Line-1])
		}
		if names := matches(row, hints.Names); i < maxTitleRows && (names >= 2 || i == 0 && every(row.Cells, couldBeName)) {
			found.names = max(found.names, names)
		}
	}
	found.share = float64(count) / float64(len(sample))
	found.weight /= float64(len(sample))
	return found
}

// trust is low where the symbol may be punctuation: prose has a space after it, and has no tabs.
func (s separator) trust(row Row, line string) float64 {
	symbol := string(s.symbol)
	switch {
	case s.symbol == '\t':
		return 1
	case !strings.Contains(line, `"`) && slices.ContainsFunc(row.Cells, func(cell string) bool { return strings.Contains(cell, "\t") }):
		return 0.25
	case strings.Contains(line, symbol) && strings.Count(line, symbol+" ") == strings.Count(line, symbol):
		return 0.5
	}
	return 1
}
