package verifier

import "errors"

// pending stands for the verifiers that are named but not yet built.
type pending struct{}

func (pending) Verify(Case, string) (Result, error) {
	return Result{}, errors.New("this verifier is not built yet")
}
func (pending) Settled(string) bool  { return false }
func (pending) checkCase(Case) error { return nil }

func newExact(Options) (Verifier, error)          { return pending{}, nil }
func newNumber(Options) (Verifier, error)         { return pending{}, nil }
func newNumberAnywhere(Options) (Verifier, error) { return pending{}, nil }
func newRouge(Options) (Verifier, error)          { return pending{}, nil }
func newSARI(Options) (Verifier, error)           { return pending{}, nil }
func newJSON(Options) (Verifier, error)           { return pending{}, nil }
func newJudge(Options) (Verifier, error)          { return pending{}, nil }
func newExec(Options) (Verifier, error)           { return pending{}, nil }
