package verifier

import (
	"fmt"
	"slices"
	"strings"
)

// Metric turns the verdicts on many replies into one score in 0..1.
type Metric struct {
	Name string
	// A metric that is a mean over replies has Each, which gives one reply's value in 0..1.
	Each func(Result) float64
	// Any other has Width tallies. Tally adds one reply's to sums, and Combine scores a sum of any
	// number of replies' tallies, each with any positive weight.
	Width   int
	Tally   func(sums []float64, c Case, r Result)
	Combine func(sums []float64) float64
}

// Measured is a verifier with metrics of its own.
type Measured interface {
	// Metrics starts with the default one.
	Metrics() []Metric
}

// Metrics lists the ways to sum up v's verdicts, the default first.
func Metrics(v Verifier) []Metric {
	if measured, ok := v.(Measured); ok {
		return measured.Metrics()
	}
	return []Metric{meanScore("mean")}
}

// FindMetric gives v's metric of that name, or for no name its default.
func FindMetric(v Verifier, name string) (Metric, error) {
	metrics := Metrics(v)
	if i := slices.IndexFunc(metrics, func(m Metric) bool { return name == "" || strings.EqualFold(m.Name, name) }); i >= 0 {
		return metrics[i], nil
	}
	names := make([]string, len(metrics))
	for i, metric := range metrics {
		names[i] = metric.Name
	}
	return Metric{}, fmt.Errorf("this verifier has no --metric %q; choose one of %s", name, strings.Join(names, ", "))
}

// accuracy is the share of replies that are wholly right.
var accuracy = Metric{Name: "accuracy", Each: func(r Result) float64 {
	if r.Score == 1 {
		return 1
	}
	return 0
}}

// meanCount is the mean of one of Result.Counts. A reply that was not read has none, and gives 0.
func meanCount(name string, index int) Metric {
	return Metric{Name: name, Each: func(r Result) float64 {
		if index >= len(r.Counts) {
			return 0
		}
		return r.Counts[index]
	}}
}

func meanScore(name string) Metric {
	return Metric{Name: name, Each: func(r Result) float64 { return r.Score }}
}
