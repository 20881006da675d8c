package verifier

import "context"

// Attempt is a reply to a case.
type Attempt struct {
	Case
	Output string
}

// AttemptError says which attempt could not be judged.
type AttemptError struct {
	Index int
	Err   error
}

func (e *AttemptError) Error() string { return e.Err.Error() }

func (e *AttemptError) Unwrap() error { return e.Err }

// Batched is a verifier that waits on a model or a program, and so takes many attempts at once.
type Batched interface {
	VerifyBatch(ctx context.Context, attempts []Attempt) ([]Result, error)
}

// VerifyAll judges attempts, in one batch if v can. A fault of one attempt is an *AttemptError.
func VerifyAll(ctx context.Context, v Verifier, attempts []Attempt) ([]Result, error) {
	if batched, ok := v.(Batched); ok {
		return batched.VerifyBatch(ctx, attempts)
	}
	results := make([]Result, len(attempts))
	for i, attempt := range attempts {
		var err error
		if results[i], err = v.Verify(attempt.Case, attempt.Output); err != nil {
			return nil, &AttemptError{Index: i, Err: err}
		}
	}
	return results, nil
}

// verifyOne is Verify for a verifier that works in batches.
func verifyOne(v Batched, c Case, output string) (Result, error) {
	results, err := v.VerifyBatch(context.Background(), []Attempt{{c, output}})
	if err != nil {
		return Result{}, err
	}
	return results[0], nil
}

// setAsideAbsurd scores the replies that are too long to pass on, and lists the indexes of the rest.
func setAsideAbsurd(attempts []Attempt) (results []Result, rest []int) {
	results = make([]Result, len(attempts))
	for i, attempt := range attempts {
		if absurd(attempt.Output) {
			results[i] = tooLong()
		} else {
			rest = append(rest, i)
		}
	}
	return results, rest
}
