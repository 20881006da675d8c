package verifier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
)

// CustomKind is the Kind of a Custom verifier, which a run records as "go:NAME".
const CustomKind = "go"

// Func scores a reply from 0 to 1. Its feedback, which may be empty, is read by the models that
// rewrite prompts. An error means that the case cannot be judged, and stops the run.
type Func func(c Case, output string) (score float64, feedback string, err error)

// Custom is a verifier made of a caller's function, which it calls for one reply at a time.
type Custom struct {
	name  string
	score Func
	turn  sync.Mutex
}

// NewCustom makes a verifier of score. The name is all that a run knows of it, so change the name
// whenever the scores would change.
func NewCustom(name string, score Func) *Custom { return &Custom{name: name, score: score} }

// Name is the verifier as a run records it.
func (v *Custom) Name() string { return CustomKind + ":" + v.name }

// Check fails for a verifier that lacks its name or its function.
func (v *Custom) Check() error {
	switch {
	case strings.TrimSpace(v.name) == "" || !utf8.ValidString(v.name):
		return errors.New("a custom verifier needs a name, in UTF-8, by which its runs are told from others")
	case v.score == nil:
		return fmt.Errorf("the verifier %s is a function of a Go program, and only that program can score with it; give another --verifier", v.Name())
	}
	return nil
}

// Verify asks the function.
func (v *Custom) Verify(c Case, output string) (Result, error) { return verifyOne(v, c, output) }

// VerifyBatch asks the function of each attempt, until ctx ends.
func (v *Custom) VerifyBatch(ctx context.Context, attempts []Attempt) ([]Result, error) {
	if err := v.Check(); err != nil {
		return nil, err
	}
	v.turn.Lock()
	defer v.turn.Unlock()
	results, asked := setAsideAbsurd(attempts)
	for _, i := range asked {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		score, feedback, err := v.score(attempts[i].Case, attempts[i].Output)
		if inRange := score >= 0 && score <= 1; err == nil && !inRange {
			err = fmt.Errorf("its score %v is not between 0 and 1", score)
		}
		if err != nil {
			return nil, &AttemptError{Index: i, Err: fmt.Errorf("the verifier %s failed: %w", v.Name(), err)}
		}
		results[i] = usersVerdict(score, feedback)
	}
	return results, nil
}

// Settled is false: only the whole reply can be scored.
func (*Custom) Settled(string) bool { return false }

// Metrics are the mean score, and the share of replies that score 1.
func (*Custom) Metrics() []Metric { return []Metric{meanScore("mean"), accuracy} }

// usersVerdict makes a result of what a user's function or program said.
func usersVerdict(score float64, feedback string) Result {
	return Result{Score: score, Feedback: cmp.Or(oneLine(feedback, maxFeedbackBytes), fmt.Sprintf("The reply scores %.3g out of 1.", score))}
}
