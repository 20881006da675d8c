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
	Fields        string   // exec and Custom only: a file row's cells, as a JSON object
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

	argument string // what follows the colon in the verifier's name
}

// ModelUser is a verifier that cannot judge until it is given a model.
type ModelUser interface {
	UseModel(lm.Generator)
}

// Fingerprinted is a verifier whose verdicts depend on a file, which may change under the same name.
type Fingerprinted interface {
	// Fingerprint is the SHA-256 of what was read, in hexadecimal.
	Fingerprint() string
}

type entry struct {
	build    func(Options) (Verifier, error)
	argument string // what must follow the colon, if anything may
}

var registry = map[string]entry{
	"countdown":       {build: newCountdown},
	"label":           {build: newLabel},
	"exact":           {build: newExact},
	"number":          {build: newNumber},
	"number-anywhere": {build: newNumberAnywhere},
	"rouge":           {build: newRouge},
	"sari":            {build: newSARI},
	"json":            {build: newJSON},
	"judge":           {build: newJudge, argument: "RUBRIC_FILE"},
	"exec":            {build: newExec, argument: "COMMAND"},
}

// Names lists the verifiers in alphabetical order, as a user writes them: "exec:COMMAND", "json".
func Names() []string {
	names := slices.Sorted(maps.Keys(registry))
	for i, name := range names {
		if argument := registry[name].argument; argument != "" {
			names[i] += ":" + argument
		}
	}
	return names
}

// Kind is a verifier's name without its argument: "judge" for "judge:rubric.txt".
func Kind(name string) string {
	kind, _, _ := strings.Cut(name, ":")
	return kind
}

// Known reports whether there is a verifier of that Kind.
func Known(kind string) bool { return registry[kind].build != nil }

// New returns the verifier of that name, which includes any argument. It starts no program and
// needs no model. Close the verifier if it is an io.Closer.
func New(name string, options Options) (Verifier, error) {
	kind, argument, hasArgument := strings.Cut(name, ":")
	known, ok := registry[kind]
	switch {
	case !ok:
		return nil, fmt.Errorf("unknown verifier %q; choose one of %s", name, strings.Join(Names(), ", "))
	case known.argument == "" && hasArgument:
		return nil, fmt.Errorf("the %s verifier takes nothing after its name, but was given %q", kind, name)
	case known.argument != "" && strings.TrimSpace(argument) == "":
		return nil, fmt.Errorf("the %s verifier is written %[1]s:%s", kind, known.argument)
	}
	options.argument = argument
	return known.build(options)
}

// caseChecker is a verifier that has a cheaper way to find a bad case than judging a reply.
type caseChecker interface {
	checkCase(Case) error
}

// CheckCase finds a case that v could not judge, such as a target with no number. It runs no
// program and no model.
func CheckCase(v Verifier, c Case) error {
	if checker, ok := v.(caseChecker); ok {
		return checker.checkCase(c)
	}
	if _, waits := v.(Batched); waits {
		return nil
	}
	_, err := v.Verify(c, "")
	return err
}

// targets lists every right answer.
func (c Case) targets() []string {
	if len(c.References) > 0 {
		return c.References
	}
	return []string{c.Target}
}
