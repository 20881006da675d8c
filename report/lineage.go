package report

import (
	"fmt"
	"slices"
	"strings"

	"tipster/task"
)

const mostAncestors = 12

// ancestry gives the leader's line of descent, oldest first. Of a long one it gives the two ends, and
// how many were left out between them.
func (r *record) ancestry() (line []*candidate, skipped int) {
	unseen := make(map[string]*candidate, len(r.candidates))
	for _, c := range r.candidates {
		unseen[c.ID] = c
	}
	for c := r.leader(); c != nil; c = unseen[c.Parent] {
		delete(unseen, c.ID)
		line = append(line, c)
	}
	slices.Reverse(line)
	if skipped = max(0, len(line)-mostAncestors); skipped > 0 {
		line = slices.Delete(line, 1, 1+skipped)
	}
	return line, skipped
}

// lineage is which prompt was made from which. Only the searches have one.
func (r *record) lineage(contenders []contender) section {
	if !slices.ContainsFunc(contenders, func(c contender) bool { return c.Parent != "" }) {
		return section{}
	}
	line, skipped := r.ancestry()
	s := section{ID: "lineage", Title: "Prompt lineage", Figures: descent(contenders, line).figures(), Remarks: r.beyond(contenders)}
	if len(line) < 2 {
		return s
	}
	s.Text = []string{"The leading prompt was reached in " + counted(len(line)+skipped-1, "change") + ", listed here in order."}
	if skipped > 0 {
		s.Remarks = append(s.Remarks, fmt.Sprintf("The list leaves out %s after the first.", counted(skipped, "prompt")))
	}
	for i, c := range line {
		fields := []field{c.standing()}
		if i > 0 && c.Parent == line[i-1].ID && c.Policy == "" {
			fields = append(fields, field{Name: "Change", Text: difference(promptOf(line[i-1].Layout), promptOf(c.Layout))})
		}
		s.Cards = append(s.Cards, c.card(fields...))
	}
	return s
}

func descent(contenders []contender, line []*candidate) plot {
	p := plot{name: "lineage", title: "Each prompt and its parent", x: "step", y: "training score", caption: "A thin line joins a prompt to the one that it was made from."}
	// A router's calls are logged under the prompts that it routes to.
	listed := slices.ContainsFunc(contenders, func(c contender) bool { return c.Policy != "" })
	if listed {
		p.y, p.caption = "score", p.caption+" Scores are on validation for those that raced, and on training rows for the rest."
	}
	points := map[string]point{}
	for _, c := range contenders {
		switch {
		case listed && c.N > 0:
			points[c.ID] = point{float64(c.Step), c.Score, c.candidate}
		case len(c.cells) > 0:
			points[c.ID] = point{float64(c.Step), c.mean(), c.candidate}
		}
	}
	p.series = []series{{key{"others", grey}, nil, 2.6}, {key{"the leader's ancestors", blue}, nil, 4}, {key{"leader", orange}, nil, 5.4}}
	for _, c := range contenders {
		at, scored := points[c.ID]
		if !scored {
			continue
		}
		if parent, found := points[c.Parent]; found {
			p.links = append(p.links, [2]point{parent, at})
		}
		group := &p.series[0]
		if place := slices.Index(line, c.candidate); place == len(line)-1 && place >= 0 {
			group = &p.series[2]
		} else if place >= 0 {
			group = &p.series[1]
		}
		group.points = append(group.points, at)
	}
	return p
}

func difference(was, is task.Prompt) string {
	var changes []string
	if was.Instruction != is.Instruction {
		changes = append(changes, "instruction rewritten")
	}
	if was.Placement != is.Placement || was.Frame != is.Frame {
		changes = append(changes, "laid out anew")
	}
	switch before, after := len(was.Demonstrations), len(is.Demonstrations); {
	case before != after:
		changes = append(changes, fmt.Sprintf("from %d to %s", before, counted(after, "demonstration")))
	case !slices.EqualFunc(was.Demonstrations, is.Demonstrations, func(a, b task.Turn) bool { return a.Input == b.Input }):
		changes = append(changes, "other demonstrations")
	case !slices.Equal(was.Demonstrations, is.Demonstrations):
		changes = append(changes, "replies written in another way")
	}
	return strings.Join(changes, "; ")
}
