package study

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tipster/eval"
	"tipster/verifier"
)

// base is the figure of the base prompt, which no row reports.
const base = "base"

// passAt reads a column such as pass@4.
func passAt(column string) (k int, ok bool) {
	digits, prefixed := strings.CutPrefix(strings.ToLower(column), "pass@")
	k, err := strconv.Atoi(digits)
	return k, prefixed && err == nil && k >= 1
}

// checkFigures finds a column or a report that the run could never give.
func (c *Cell) checkFigures() error {
	for _, column := range c.Task.columns {
		if _, ok := passAt(column); ok {
			continue
		}
		if _, err := verifier.FindMetric(c.Config.Task.Verifier, column); err != nil || column == "" {
			var known []string
			for _, metric := range verifier.Metrics(c.Config.Task.Verifier) {
				known = append(known, metric.Name)
			}
			return fmt.Errorf("there is no column %q; choose from pass@K, %s", column, list(known))
		}
	}
	for name := range c.Row.published {
		if _, ok := passAt(name); (!ok || name != strings.ToLower(name)) && name != c.Config.Task.Metric.Name {
			return fmt.Errorf("published has a figure %q; choose from pass@K, %s", name, c.Config.Task.Metric.Name)
		}
	}
	if s := c.Config; !c.given && slices.Contains(c.Row.report, sampled) && s.SampledPrompts == 0 && (s.ReportLast == 0 || s.TestEvery == 0) {
		return errors.New("it reports sampled prompts, so sampled_prompts must be at least 1")
	}
	return nil
}

// values gives a finished cell's figure in a column: one value, one for each sampled prompt, or none
// if the run did not measure it.
func (c *Cell) values(figure, column string) (values []float64) {
	var summaries []eval.Summary
	switch r := c.Result; {
	case figure == base:
		summaries = []eval.Summary{r.Base}
	case figure == learned:
		summaries = []eval.Summary{r.Learned}
	case figure == sampled && r.Sampled != nil:
		summaries = r.Sampled.Each
	case figure == singleBest && r.SingleBest != nil:
		summaries = []eval.Summary{*r.SingleBest}
	}
	for _, summary := range summaries {
		if value, ok := valueIn(summary, c.Config.Task.Metric.Name, strings.ToLower(column)); ok {
			values = append(values, value)
		}
	}
	return values
}

func valueIn(summary eval.Summary, metric, column string) (float64, bool) {
	if k, ok := passAt(column); ok {
		if value, ok := summary.PassAt[k]; ok || k > 1 {
			return value, ok
		}
		column = "accuracy" // which is pass@1 where there is one sample
	}
	if column == metric {
		return summary.Score, true
	}
	value, ok := summary.Metrics[column]
	return value, ok
}

// gained reports that the paired interval of a cell's gain is above zero.
func (c *Cell) gained() bool { return c.Result != nil && c.Result.GainCI[0] > 0 }

// baseKey is equal for cells whose base prompts are measured alike, but for the seed and the number of rows.
func (c *Cell) baseKey() string {
	s, t := c.Config.Settings, c.Config.Task
	spec := s.Spec
	spec.Placement, spec.Metric, spec.PartialCredit = string(t.Placement), t.Metric.Name, 0
	if t.VerifierName == "countdown" {
		spec.PartialCredit = s.PartialCredit
	} else {
		spec.LastAnswer = false
	}
	spec.MatchCase = spec.MatchCase && len(t.Labels) > 0
	return fmt.Sprintf("%q %q %s", s.Student, s.Precision, specKey(spec))
}
