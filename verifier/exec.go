package verifier

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"tipster/verifier/coprocess"
)

const (
	programPatience  = time.Minute
	maxFeedbackBytes = 1000
)

// program asks the user's own program, which reads a line of JSON for each reply and writes one back.
type program struct {
	command  string
	patience time.Duration
	open     context.Context // until Close
	cancel   context.CancelFunc
	// idle holds the process, or nil while none runs. Taking it is the lock.
	idle chan *coprocess.Process
}

func newExec(options Options) (Verifier, error) {
	v := &program{command: options.argument, patience: programPatience, idle: make(chan *coprocess.Process, 1)}
	v.open, v.cancel = context.WithCancel(context.Background())
	v.idle <- nil
	return v, nil
}

func (*program) checkCase(c Case) error {
	if c.Fields != "" && (!strings.HasPrefix(strings.TrimSpace(c.Fields), "{") || !json.Valid([]byte(c.Fields))) {
		return fmt.Errorf("the row %s is not a JSON object", quote(c.Fields))
	}
	return nil
}

func (v *program) Verify(c Case, output string) (Result, error) { return verifyOne(v, c, output) }

func (v *program) VerifyBatch(ctx context.Context, attempts []Attempt) ([]Result, error) {
	results, asked := setAsideAbsurd(attempts)
	for _, i := range asked {
		if err := v.checkCase(attempts[i].Case); err != nil {
			return nil, &AttemptError{Index: i, Err: err}
		}
	}
	if len(asked) == 0 {
		return results, nil
	}
	lines := func(yield func(string) bool) {
		for _, i := range asked {
			if !yield(programRequest(attempts[i])) {
				return
			}
		}
	}
	answered := 0
	err := v.withProcess(ctx, func(ctx context.Context, process *coprocess.Process) error {
		return process.Exchange(ctx, lines, len(asked), func(answer []byte) (err error) {
			if results[asked[answered]], err = parseProgramAnswer(answer); err == nil {
				answered++
			}
			return err
		})
	})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, &AttemptError{Index: asked[min(answered, len(asked)-1)], Err: v.blame(err)}
	}
	return results, nil
}

// withProcess lends use the process, which it starts at first use and again after a failure.
func (v *program) withProcess(ctx context.Context, use func(context.Context, *coprocess.Process) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(v.open, cancel)()
	var process *coprocess.Process
	select {
	case process = <-v.idle:
		defer func() { v.idle <- process }()
	case <-ctx.Done():
	}
	if err := cmp.Or(v.open.Err(), ctx.Err()); err != nil {
		return fmt.Errorf("it was closed: %w", err)
	}
	if process == nil {
		if process, err = coprocess.Start(v.command, v.patience); err != nil {
			return err
		}
	}
	if err = use(ctx, process); err != nil {
		process = nil
	}
	return err
}

// Close ends the program and all that it started.
func (v *program) Close() error {
	v.cancel()
	process := <-v.idle
	defer func() { v.idle <- nil }()
	if process == nil {
		return nil
	}
	if err := process.Close(); err != nil {
		return v.blame(err)
	}
	return nil
}

func (v *program) blame(err error) error {
	return fmt.Errorf("the verifier program %s failed: %w", quote(v.command), err)
}

func (*program) Settled(string) bool { return false }

func (*program) Metrics() []Metric { return []Metric{meanScore("mean"), accuracy} }

func programRequest(a Attempt) string {
	target := encodeJSON(a.Target)
	if len(a.References) > 0 {
		target = encodeJSON(a.References)
	}
	return encodeJSON(struct {
		Input  string          `json:"input"`
		Output string          `json:"output"`
		Target json.RawMessage `json:"target"`
		Row    json.RawMessage `json:"row"`
	}{a.Input, a.Output, json.RawMessage(target), json.RawMessage(cmp.Or(a.Fields, "{}"))})
}

func parseProgramAnswer(line []byte) (Result, error) {
	var answer struct {
		Score    *float64
		Feedback string
	}
	err := json.Unmarshal(line, &answer)
	switch {
	case err != nil:
		err = errors.New(`is not JSON of the form {"score": 0.5, "feedback": "text"}`)
	case answer.Score == nil:
		err = errors.New(`has no "score"`)
	case *answer.Score < 0 || *answer.Score > 1:
		err = errors.New("has a score that is not between 0 and 1")
	}
	if err != nil {
		return Result{}, fmt.Errorf("its answer `%s` %w", oneLine(string(line), maxQuotedBytes), err)
	}
	return usersVerdict(*answer.Score, answer.Feedback), nil
}
