package verifier

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"testing"
)

func TestCustomScores(t *testing.T) {
	for _, c := range []struct {
		score          float64
		feedback       string
		err            error
		want, wantFail string
	}{
		{score: 1, feedback: "Good.\nVery.", want: "Good. Very."},
		{score: 0.25, want: "The reply scores 0.25 out of 1."},
		{score: 1.5, wantFail: "the verifier go:mine failed: its score 1.5 is not between 0 and 1"},
		{score: -0.1, wantFail: "score -0.1 is not"},
		{score: math.NaN(), wantFail: "score NaN is not"},
		{score: math.Inf(1), wantFail: "score +Inf is not"},
		{err: errors.New("no database"), wantFail: "go:mine failed: no database"},
	} {
		v := NewCustom("mine", func(_ Case, output string) (float64, string, error) {
			if output == "first" {
				return 0, "", nil
			}
			return c.score, c.feedback, c.err
		})
		results, err := VerifyAll(t.Context(), v, []Attempt{{Output: "first"}, {Output: "second"}})
		if c.wantFail == "" {
			if err != nil || results[1].Score != c.score || results[1].Feedback != c.want {
				t.Errorf("%+v gave %+v, %v", c, results, err)
			}
		} else if fault, ok := errors.AsType[*AttemptError](err); !ok || fault.Index != 1 || !strings.Contains(err.Error(), c.wantFail) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestCustomStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	calls := 0
	v := NewCustom("mine", func(Case, string) (float64, string, error) { calls++; cancel(); return 1, "", nil })
	if _, err := VerifyAll(ctx, v, make([]Attempt, 5)); !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("%d calls, and %v", calls, err)
	}
}

func TestCustomCallsTakeTurns(t *testing.T) {
	calls := 0
	v := NewCustom("mine", func(Case, string) (float64, string, error) { calls++; return 1, "", nil })
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { _, _ = VerifyAll(t.Context(), v, make([]Attempt, 5000)) })
	}
	if callers.Wait(); calls != 20000 {
		t.Errorf("%d calls were counted", calls)
	}
}
