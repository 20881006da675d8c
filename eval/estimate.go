package eval

import (
	"slices"

	"tipster/verifier"
)

// Estimate gives the sheet's value under a metric, with its interval.
func (s Sheet) Estimate(metric verifier.Metric) Estimate {
	if metric.Each == nil {
		return bootstrap(ofScores, metric, s)
	}
	return Mean(s.Examples, s.Means(metric.Each))
}

// GainOver estimates how far s is above base, a sheet of the same examples.
func (s Sheet) GainOver(base Sheet, metric verifier.Metric) Estimate {
	if metric.Each == nil {
		return bootstrap(ofGains, metric, s, base)
	}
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
	summary, metrics := Summary{Estimate: s.Estimate(metric)}, verifier.Metrics(v)
	if len(metrics) > 1 {
		summary.Metrics = map[string]float64{}
		for _, m := range metrics {
			summary.Metrics[m.Name] = s.Value(m)
		}
	}
	if s.rightOrWrong(metrics) {
		summary.PassAt = s.PassAt()
	}
	return summary
}

// rightOrWrong holds where the verifier has an accuracy and gives at most one score besides 0 and 1,
// which is partial credit. A judge or a user's program may grade more finely.
func (s Sheet) rightOrWrong(metrics []verifier.Metric) bool {
	partial := 0.0
	for _, samples := range s.Outcomes {
		for _, outcome := range samples {
			if outcome.Score == 0 || outcome.Score == 1 {
				continue
			}
			if partial != 0 && outcome.Score != partial {
				return false
			}
			partial = outcome.Score
		}
	}
	return slices.ContainsFunc(metrics, func(m verifier.Metric) bool { return m.Name == "accuracy" })
}

// PassAt gives the chance that one of k replies scores 1, for each k up to the fewest samples that an
// example has. It is the unbiased estimate: the mean over all ways to pick k of an example's samples.
func (s Sheet) PassAt() map[int]float64 {
	if len(s.Outcomes) == 0 {
		return nil
	}
	sums := make([]float64, len(slices.MinFunc(s.Outcomes, func(a, b []Outcome) int { return len(a) - len(b) })))
	for _, samples := range s.Outcomes {
		wrong, allWrong := 0, 1.0
		for _, outcome := range samples {
			if outcome.Score != 1 {
				wrong++
			}
		}
		for drawn := range sums {
			allWrong *= float64(max(0, wrong-drawn)) / float64(len(samples)-drawn)
			sums[drawn] += 1 - allWrong
		}
	}
	passAt := make(map[int]float64, len(sums))
	for drawn, sum := range sums {
		passAt[drawn+1] = sum / float64(len(s.Outcomes))
	}
	return passAt
}
