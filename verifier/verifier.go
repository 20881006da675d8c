// Package verifier scores a model's reply against what was wanted: text in, a score between 0 and 1
// and a sentence of feedback out. Verifiers are safe for concurrent use.
package verifier

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tipster/lm"
)

// Case is one problem and its right answer.
type Case struct {
	Input, Target string
	References    []string // where there are several right answers, all of them; Target is the first
	Numbers       []int    // Countdown only
	Fields        string   // exec only: the row's cells, as a JSON object
}

// Result is the verdict on one reply.
type Result struct {
	Score    float64
	Feedback string
	// WellFormed says that the reply has the form asked for, right or not: it is a label, say. It is
	// false where any text will do.
	WellFormed bool
	Label      string    // the label that the reply is, if any
	Counts     []float64 // what the verifier's metrics need besides the score
}

// Verifier scores replies.
type Verifier interface {
	// Verify fails only when the case cannot be judged. A bad reply is a score of 0.
	Verify(c Case, output string) (Result, error)
	// Settled reports that no more text can change the score, so generation may stop.
	Settled(partialOutput string) bool
}

// Enumerable is a verifier whose right replies are few enough to sum their probabilities.
type Enumerable interface {
	// Answers lists the likely spellings of a right reply, each once.
	Answers(c Case) []string
}

// Options is what a verifier may need to know of its task.
type Options struct {
	Labels        []string
	MatchCase     bool    // label: a reply must be spelled exactly as the label is
	PartialCredit float64 // countdown: the score of a well-formed wrong answer
	LastAnswer    bool    // countdown: generation goes on past the first answer
}

// ModelUser is a verifier that cannot judge until it is given a model.
type ModelUser interface {
	UseModel(lm.Generator)
}

var registry = map[string]func(Options) (Verifier, error){
	"countdown": newCountdown,
	"label":     newLabel,
}

// Names lists the verifiers in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// New returns the verifier of that name.
func New(name string, options Options) (Verifier, error) {
	build, ok := registry[name]
	if !ok {
		return nil, fmt.Errorf("unknown verifier %q; choose one of %s", name, strings.Join(Names(), ", "))
	}
	return build(options)
}

func wrong(feedback string) Result { return Result{Feedback: feedback} }

func right() Result { return Result{Score: 1, Feedback: "Correct."} }
