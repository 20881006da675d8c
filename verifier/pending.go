package verifier

import "errors"

// pending stands for the verifiers that are named but not yet built.
type pending struct{}

func (pending) Verify(Case, string) (Result, error) {
	return Result{}, errors.New("this verifier is not built yet")
}
func (pending) Settled(string) bool  { return false }
func (pending) checkCase(Case) error { return nil }

func newJudge(Options) (Verifier, error) { return pending{}, nil }
func newExec(Options) (Verifier, error)  { return pending{}, nil }
