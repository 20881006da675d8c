package verifier

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"tipster/verifier/overlap"
)

// sari scores a simplification of the input. Its Counts are an overlap.SARI.
type sari struct{}

func newSARI(Options) (Verifier, error) { return sari{}, nil }

func (sari) checkCase(c Case) error {
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	switch {
	case blank(c.Input):
		return errors.New("SARI needs the input, the sentence that was to be simplified")
	case slices.ContainsFunc(c.targets(), blank):
		return errors.New("a reference is empty")
	case absurd(c.Input) || slices.ContainsFunc(c.targets(), absurd):
		return errors.New("the input or a reference is longer than 1 MiB")
	}
	return nil
}

func (v sari) Verify(c Case, output string) (Result, error) {
	if err := v.checkCase(c); err != nil {
		return Result{}, err
	}
	if absurd(output) {
		counts := overlap.NewSARI(c.Input, "", c.targets())
		counts.Forfeit()
		result := tooLong()
		result.Counts = counts
		return result, nil
	}
	counts := overlap.NewSARI(c.Input, output, c.targets())
	feedback := fmt.Sprintf("The reply agrees with the references %.0f%% on which words to keep, %.0f%% on which to delete "+
		"and %.0f%% on which to add; one reference is %s.",
		100*counts.F1(overlap.Keep), 100*counts.F1(overlap.Delete), 100*counts.F1(overlap.Add), quote(c.Target))
	return Result{Score: counts.Score(), Feedback: feedback, Counts: counts}, nil
}

func (sari) Settled(string) bool { return false }

func (sari) Metrics() []Metric {
	corpus := Metric{
		Name:  "sari",
		Width: overlap.SARIWidth,
		Tally: func(sums []float64, _ Case, r Result) {
			for i, count := range r.Counts {
				sums[i] += count
			}
		},
		Combine: func(sums []float64) float64 { return overlap.SARI(sums).Score() },
	}
	return []Metric{corpus, meanScore("mean")}
}
