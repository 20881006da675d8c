package verifier

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"tipster/lm"
)

// judge asks a model whether a reply meets a rubric.
type judge struct {
	rubric
	model atomic.Pointer[lm.Generator]
}

func newJudge(options Options) (Verifier, error) {
	text, err := readRubric(options.argument)
	if err != nil {
		return nil, fmt.Errorf("the judge's rubric: %w", err)
	}
	return &judge{rubric: text}, nil
}

func (v *judge) UseModel(model lm.Generator) { v.model.Store(&model) }

func (v *judge) Verify(c Case, output string) (Result, error) { return verifyOne(v, c, output) }

func (v *judge) VerifyBatch(ctx context.Context, attempts []Attempt) ([]Result, error) {
	model := v.model.Load()
	if model == nil || *model == nil {
		return nil, errors.New("the judge verifier has no model to judge with")
	}
	results, asked := setAsideAbsurd(attempts)
	if len(asked) == 0 {
		return results, nil
	}
	h := hearing{rubric: v.rubric, overlong: make([]bool, len(asked))}
	for _, i := range asked {
		h.attempts, h.requests = append(h.attempts, attempts[i]), append(h.requests, v.request(attempts[i]))
	}
	replies, err := h.hold(ctx, *model)
	if refused, ok := errors.AsType[*lm.RequestError](err); ok {
		return nil, &AttemptError{Index: asked[refused.Index], Err: fmt.Errorf("the judge cannot read this case: %w", refused.Err)}
	}
	if err != nil {
		return nil, fmt.Errorf("the judge failed: %w", err)
	}
	for n, i := range asked {
		if h.overlong[n] {
			results[i] = tooLong()
		} else if results[i], err = parseVerdict(replies[n].Text); err != nil {
			return nil, &AttemptError{Index: i, Err: err}
		}
	}
	return results, nil
}

func (*judge) Settled(string) bool { return false }

func (*judge) Metrics() []Metric { return []Metric{meanScore("mean"), accuracy} }

// hearing is one batch before the judge.
type hearing struct {
	rubric
	attempts []Attempt
	requests []lm.Request
	overlong []bool
}

// hold calls Generate once if the model can say beforehand what it would refuse, and twice if it
// can say so afterwards, as an endpoint can.
func (h *hearing) hold(ctx context.Context, model lm.Generator) ([]lm.Reply, error) {
	for {
		if checker, ok := model.(lm.Checker); ok {
			if err := h.trim(ctx, checker); err != nil {
				return nil, err
			}
		}
		replies, err := model.Generate(ctx, h.requests)
		if refused, ok := errors.AsType[*lm.RequestError](err); ok && h.blameReply(refused.Index) {
			continue
		}
		if err == nil && len(replies) != len(h.requests) {
			err = fmt.Errorf("it gave %d verdicts for %d replies", len(replies), len(h.requests))
		}
		return replies, err
	}
}

// trim takes out the replies that are known not to fit.
func (h *hearing) trim(ctx context.Context, checker lm.Checker) error {
	for from := 0; ; {
		err := checker.Check(ctx, h.requests[from:])
		refused, ok := errors.AsType[*lm.RequestError](err)
		if !ok {
			return err
		}
		if from += refused.Index; !h.blameReply(from) {
			return nil // Generate reports whatever is still wrong
		}
	}
}

// blameReply takes the reply out of a refused request if it is most of that request. What is left is
// still sent: if that too is refused, the fault was not the reply's.
func (h *hearing) blameReply(i int) bool {
	bare := h.request(Attempt{Case: h.attempts[i].Case})
	rest := 0
	for _, message := range bare.Messages {
		rest += len(message.Content)
	}
	if h.overlong[i] || len(h.attempts[i].Output) <= rest {
		return false
	}
	h.requests[i], h.overlong[i] = bare, true
	return true
}
