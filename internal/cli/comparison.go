package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"tipster/eval"
	"tipster/lm/draft"
	"tipster/report"
	"tipster/task"
	"tipster/verifier"
)

// comparison is how some prompts did on the same rows.
type comparison struct {
	Results  []promptResult `json:"results"`
	Metric   string         `json:"metric"`
	Split    string         `json:"split,omitempty"`
	Samples  int            `json:"samples"`
	Majority *float64       `json:"majority,omitempty"`
	Notes    []string       `json:"notes,omitempty"`
}

type promptResult struct {
	Prompt string `json:"prompt"`
	Source string `json:"source,omitempty"` // its file or run
	Shots  int    `json:"shots,omitempty"`
	Layout string `json:"layout,omitempty"` // in words, where the request is more than the instruction and the turns
	eval.Summary
	N      int           `json:"n"`
	Gain   float64       `json:"gain"`
	GainCI eval.Interval `json:"gain_ci"`
	Groups []groupResult `json:"groups,omitempty"`
}

type groupResult struct {
	By   string `json:"by"`
	Name string `json:"name"`
	N    int    `json:"n"`
	eval.Estimate
}

func (r *promptResult) breakDown(sheet eval.Sheet, groups []report.Group, metric verifier.Metric) {
	for _, g := range groups {
		r.Groups = append(r.Groups, groupResult{g.By, g.Name, len(g.Rows), g.Of(sheet).Estimate(metric)})
	}
}

// measure fills in the figures. The gain of the first prompt, or of a copy of it, is 0 for certain.
func (r *promptResult) measure(sheet, first eval.Sheet, isFirst bool, v verifier.Verifier, metric verifier.Metric) {
	r.Summary, r.N = sheet.Summarize(v, metric), sheet.Rows()
	if !isFirst {
		gain := sheet.GainOver(first, metric)
		r.Gain, r.GainCI = gain.Score, gain.CI
	}
}

func majorityOf(v verifier.Verifier, metric verifier.Metric, known, rows []task.Example) (*float64, error) {
	sheet, err := eval.Majority(v, known, rows)
	if err != nil {
		return nil, err
	}
	return new(sheet.Value(metric)), nil
}

func (c *comparison) print(out *output) {
	for i, r := range c.Results {
		out.printf("Prompt %d: %s\n", i+1, r.title())
	}
	out.printf("\n")
	c.printFigures(out, func(i int) string { return "prompt " + strconv.Itoa(i+1) })
}

func oneLine(text string) string {
	const shown = 100
	return draft.Excerpt(strings.Join(strings.Fields(text), " "), shown)
}

func (r promptResult) title() string {
	title := cmp.Or(oneLine(r.Prompt), "(empty)")
	if r.Shots > 0 {
		title += " + " + counted(r.Shots, "demonstration")
	}
	if r.Source != "" {
		title += " (" + r.Source + ")"
	}
	return title
}

// printFigures gives each result a column, and then says in words what they show.
func (c *comparison) printFigures(out *output, name func(int) string) {
	first := c.Results[0]
	heading := "On " + counted(first.N, strings.TrimSpace(strings.TrimSuffix(c.Split, allSplits)+" example"))
	if c.Samples > 1 {
		heading += fmt.Sprintf(" x %d samples", c.Samples)
	}
	var rows [][]string
	add := func(title string, from int, cell func(int, promptResult) string) {
		row := append([]string{title}, make([]string, from)...)
		for i, r := range c.Results[from:] {
			row = append(row, cell(from+i, r))
		}
		rows = append(rows, row)
	}
	figure := func(title string, value func(promptResult) float64) {
		add(title, 0, func(_ int, r promptResult) string { return fmt.Sprintf("%.3f", value(r)) })
	}
	add(heading, 0, func(i int, _ promptResult) string { return name(i) })
	figure(c.Metric, func(r promptResult) float64 { return r.Score })
	add("  95% interval", 0, func(_ int, r promptResult) string { return fmt.Sprintf("%.3f to %.3f", r.CI[0], r.CI[1]) })
	if len(c.Results) > 1 {
		add("gain, paired", 1, func(_ int, r promptResult) string { return fmt.Sprintf("%+.3f", r.Gain) })
		add("  95% interval", 1, func(_ int, r promptResult) string { return fmt.Sprintf("%+.3f to %+.3f", r.GainCI[0], r.GainCI[1]) })
	}
	for _, metric := range slices.Sorted(maps.Keys(first.Metrics)) {
		// A mean that is the accuracy over again would only puzzle.
		differs := slices.ContainsFunc(c.Results, func(r promptResult) bool { return r.Metrics[metric] != r.Score })
		if metric != c.Metric && (metric != "mean" || differs) {
			figure(metric, func(r promptResult) float64 { return r.Metrics[metric] })
		}
	}
	most := len(slices.MinFunc(c.Results, func(a, b promptResult) int { return len(a.PassAt) - len(b.PassAt) }).PassAt)
	for k := 1; k <= most && most > 1; k++ {
		if bits.OnesCount(uint(k)) == 1 || k == most {
			figure("pass@"+strconv.Itoa(k), func(r promptResult) float64 { return r.PassAt[k] })
		}
	}
	for at, g := range first.Groups {
		if at == 0 || g.By != first.Groups[at-1].By {
			add(c.Metric+" by "+g.By, 0, func(int, promptResult) string { return "" })
		}
		figure(fmt.Sprintf("  %s (%s)", oneLine(g.Name), counted(g.N, "row")), func(r promptResult) float64 { return r.Groups[at].Score })
	}
	out.table(rows)
	if lines := append(c.verdicts(name), c.Notes...); len(lines) > 0 {
		out.printf("\n%s\n", strings.Join(lines, "\n"))
	}
}

func (c *comparison) verdicts(name func(int) string) (lines []string) {
	for i := 1; i < len(c.Results); i++ {
		switch gain := c.Results[i].GainCI; {
		case gain == eval.Interval{}:
			lines = append(lines, fmt.Sprintf("There is nothing to compare: %s is the same as %s.", name(i), name(0)))
		case gain.Contains(0):
			lines = append(lines, fmt.Sprintf("These rows do not show a difference between %s and %s: the gain's interval includes zero.", name(i), name(0)))
		case gain[0] > 0:
			lines = append(lines, fmt.Sprintf("These rows show that %s is better than %s.", name(i), name(0)))
		default:
			lines = append(lines, fmt.Sprintf("These rows show that %s is worse than %s.", name(i), name(0)))
		}
	}
	if len(c.Results) > 2 {
		lines = append(lines, "Each interval is for one comparison; the best of many prompts is partly lucky, so check it on other rows.")
	}
	if c.Majority != nil {
		line := fmt.Sprintf("The majority class, always giving the commonest label, scores %.3f", *c.Majority)
		if !slices.ContainsFunc(c.Results, func(r promptResult) bool { return r.Score > *c.Majority }) {
			line += ", which nothing here beats"
		}
		lines = append(lines, line+".")
	}
	return lines
}
