package report

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"tipster/eval"
	"tipster/task"
	"tipster/verifier"
)

// The metrics that need only what a rollout logs.
var (
	meanScore = verifier.Metric{Name: "mean score", Each: func(r verifier.Result) float64 { return r.Score }}
	accuracy  = verifier.Metric{Name: "accuracy", Each: func(r verifier.Result) float64 { return math.Floor(r.Score) }}
)

// labelNumber is the start of a label that was given as NUMBER=NAME.
var labelNumber = regexp.MustCompile(`^\s*[-+]?[\d.]+\s*=`)

// rules gives the run's verifier, or nil if it is a caller's own, or needs a program or a model. A
// report runs neither: the folder may be someone else's.
func (r *record) rules() verifier.Verifier {
	if verifier.Kind(r.Verifier) != r.Verifier {
		return nil
	}
	labels := make([]string, len(r.Labels))
	for i, entry := range r.Labels {
		labels[i] = strings.TrimSpace(labelNumber.ReplaceAllString(entry, ""))
	}
	v, err := verifier.New(r.Verifier, verifier.Options{Labels: labels, MatchCase: r.MatchCase, PartialCredit: r.PartialCredit, LastAnswer: r.LastAnswer})
	if err != nil {
		return nil
	}
	return v
}

// rejudged gives the verdicts on logged replies for one row, or none if they cannot be had.
func rejudged(v verifier.Verifier, row task.Example, replies []eval.Outcome) []eval.Outcome {
	if v == nil {
		return nil
	}
	replies = slices.Clone(replies)
	for i := range replies {
		var err error
		if replies[i].Result, err = v.Verify(row.Case, replies[i].Output); err != nil {
			return nil
		}
	}
	return replies
}

// metricName is what a finished run's scores measure. The earliest runs did not say, and used the default.
func (r *record) metricName() string {
	if v := r.rules(); v != nil {
		return cmp.Or(r.result.Metric, verifier.Metrics(v)[0].Name)
	}
	return cmp.Or(r.result.Metric, "score")
}

// rowMetric is what a part of the test is summed up by. A metric such as macro-F1 means nothing on one label.
func (r *record) rowMetric() verifier.Metric {
	if r.metricName() == accuracy.Name || len(r.Labels) > 0 {
		return accuracy
	}
	return meanScore
}

// learnedSheet gives every tested row under the run's own metric. It fails unless that reproduces
// the run's result, so that no comparison rests on other figures than those reported.
func (r *record) learnedSheet() (eval.Sheet, verifier.Metric, bool) {
	sheet, metric := r.tested.learned, meanScore
	if sheet.Rows() != r.result.N {
		return sheet, metric, false
	}
	switch v, name := r.rules(), r.metricName(); {
	case name == accuracy.Name:
		metric = accuracy
	case v != nil:
		var err error
		if metric, err = verifier.FindMetric(v, name); err != nil {
			return sheet, metric, false
		}
		sheet.Outcomes = slices.Clone(sheet.Outcomes)
		for i, row := range sheet.Examples {
			if sheet.Outcomes[i] = rejudged(v, row, sheet.Outcomes[i]); sheet.Outcomes[i] == nil {
				return sheet, metric, false
			}
		}
	}
	return sheet, metric, math.Abs(sheet.Value(metric)-r.result.Learned.Score) < 1e-9
}
