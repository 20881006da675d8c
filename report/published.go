package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ours gives a line's figure of that name.
func (f Final) ours(l FinalLine, name string) string {
	k, _ := strconv.Atoi(strings.TrimPrefix(name, "pass@"))
	if value, measured := l.PassAt[k]; measured {
		return score(value)
	}
	if l.Standing != nil && name == f.Metric {
		return score(l.Score)
	}
	return unmeasured
}

func (f Final) published() TextTable {
	var names []string
	var reference map[string]float64
	for _, l := range f.Lines {
		if names = slices.AppendSeq(names, maps.Keys(l.Published)); l.Name == f.Reference {
			reference = l.Published
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	names = slices.Compact(names)
	t := TextTable{"Ours / published", [][]string{slices.Concat([]string{"row"}, names, []string{"gain"})}}
	lead := f.Metric
	if _, given := reference["pass@1"]; given && lead == accuracy.Name {
		lead = "pass@1"
	}
	for _, l := range f.Lines {
		if len(l.Published) == 0 {
			continue
		}
		texts := []string{l.Name}
		for _, name := range names {
			theirs := unmeasured
			if value, given := l.Published[name]; given {
				theirs = score(value)
			}
			texts = append(texts, f.ours(l, name)+" / "+theirs)
		}
		t.Lines = append(t.Lines, append(texts, f.gains(l, reference, lead)))
	}
	return t
}

func (f Final) gains(l FinalLine, reference map[string]float64, figure string) string {
	if l.Name == f.Reference {
		return "the reference"
	}
	ours, theirs := unmeasured, unmeasured
	if l.Standing != nil && l.Gain != nil {
		ours = signed(l.Gain.Score)
	}
	value, given := l.Published[figure]
	if base, known := reference[figure]; known && given {
		theirs = signed(value - base)
	}
	return ours + " / " + theirs
}
