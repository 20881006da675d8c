package eval

import "tipster/verifier"

// Estimate gives the sheet's value under a metric, with its interval.
func (s Sheet) Estimate(metric verifier.Metric) Estimate {
	return Mean(s.Examples, s.Means(metric.Each))
}

// GainOver estimates how far s is above base, a sheet of the same examples.
func (s Sheet) GainOver(base Sheet, metric verifier.Metric) Estimate {
	return Gain(s.Examples, base.Means(metric.Each), s.Means(metric.Each))
}

// Summary is all that is reported of one sheet.
type Summary struct {
	Estimate                    // under the task's metric
	PassAt   map[int]float64    `json:"pass_at,omitempty"`
	Metrics  map[string]float64 `json:"metrics,omitempty"` // all of the verifier's, where it has several
}

// Summarize reports the sheet under a metric of v.
func (s Sheet) Summarize(v verifier.Verifier, metric verifier.Metric) Summary {
	return Summary{Estimate: s.Estimate(metric)}
}
