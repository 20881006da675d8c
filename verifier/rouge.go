package verifier

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"tipster/verifier/overlap"
)

// rouge scores the mean of ROUGE-1, -2 and -L, each against the reference that is best for it.
// Those three are its Counts.
type rouge struct{}

func newRouge(Options) (Verifier, error) { return rouge{}, nil }

func (rouge) Verify(c Case, output string) (Result, error) {
	if slices.ContainsFunc(c.targets(), absurd) {
		return Result{}, errors.New("the target is longer than 1 MiB")
	}
	reply := output
	if absurd(output) {
		reply = "" // the targets are still checked
	}
	best := make([]float64, 3)
	var closest overlap.Rouge
	var closestText string
	for _, reference := range c.targets() {
		r := overlap.NewRouge(reply, reference)
		for i := range best {
			best[i] = max(best[i], r.F[i])
		}
		if closest.ReferenceWords == 0 || r.F[0] > closest.F[0] {
			closest, closestText = r, reference
		}
	}
	if closest.ReferenceWords == 0 {
		return Result{}, fmt.Errorf("the target %s has no words", quote(c.Target))
	}
	if absurd(output) {
		return tooLong(), nil
	}
	feedback := "The reply has " + strconv.Itoa(closest.ReplyWords) + " words, and shares " + strconv.Itoa(closest.SharedWords) +
		" with the " + strconv.Itoa(closest.ReferenceWords) + " of the reference, " + quote(closestText) + "."
	return Result{Score: (best[0] + best[1] + best[2]) / 3, Feedback: feedback, Counts: best}, nil
}

func (rouge) Settled(string) bool { return false }

func (rouge) Metrics() []Metric {
	return []Metric{meanScore("rouge"), meanCount("rouge-1", 0), meanCount("rouge-2", 1), meanCount("rouge-l", 2)}
}
