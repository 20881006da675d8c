// Package lmtest has scripted models, a task for them and a clock, for tests that need no engine.
package lmtest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"tipster/lm"
)

// Clock is time that passes only when a model spends it.
type Clock struct{ Passed time.Duration }

// Now gives the time.
func (c *Clock) Now() time.Time { return time.Time{}.Add(c.Passed) }

func (c *Clock) spend(d time.Duration) {
	if c != nil {
		c.Passed += d
	}
}

// Student answers the rows of Task. Its luck on a row is fixed by the instruction and the row and,
// when it samples, by the request's noise.
type Student struct {
	// Skill is the chance of a right reply to an input under an instruction.
	Skill   func(instruction, input string) float64
	Context int // the most bytes in a request; 0 is no limit
	Clock   *Clock
	PerCall time.Duration

	Batches  [][]Call     // every call that computed something
	Requests []lm.Request // of those to Generate
}

// Call is one request or question that a Student answered. Instruction ends with the turns of any
// demonstrations, a line each.
type Call struct{ Instruction, Input string }

// Skills is a Student.Skill that goes by the instruction alone, and is otherwise for those not listed.
func Skills(otherwise float64, listed map[string]float64) func(instruction, input string) float64 {
	return func(instruction, _ string) float64 {
		if skill, ok := listed[instruction]; ok {
			return skill
		}
		return otherwise
	}
}

// Generate replies with the right label or the other one.
func (s *Student) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	calls, err := s.accept(ctx, inputsOf(requests))
	if err != nil {
		return nil, err
	}
	s.Requests = append(s.Requests, requests...)
	replies := make([]lm.Reply, len(calls))
	for i, call := range calls {
		noise := requests[i].Noise
		if requests[i].Temperature == 0 {
			noise = lm.Noise{}
		}
		right, wrong := labelsOf(call.Input)
		replies[i] = lm.Reply{Text: wrong, Finish: lm.Stop}
		if uniform(fmt.Sprint(call, noise)) < s.Skill(call.Instruction, call.Input) {
			replies[i].Text = right
		}
	}
	return replies, nil
}

// Score splits the student's skill between the right label with a full stop and without.
func (s *Student) Score(ctx context.Context, questions []lm.Question, _ float64) ([][]float64, error) {
	inputs := make([]lm.Input, len(questions))
	for i, question := range questions {
		inputs[i] = question.Input
	}
	calls, err := s.accept(ctx, inputs)
	if err != nil {
		return nil, err
	}
	probabilities := make([][]float64, len(calls))
	for i, call := range calls {
		right, wrong := labelsOf(call.Input)
		probabilities[i] = make([]float64, len(questions[i].Answers))
		for j, answer := range questions[i].Answers {
			switch skill := s.Skill(call.Instruction, call.Input); {
			case !questions[i].Begun && (answer == right || answer == right+"."):
				probabilities[i][j] = skill / 2
			case questions[i].Begun && (answer == right || answer == wrong):
				const surety = 0.8 // of the label that Generate would give
				if probabilities[i][j] = 1 - surety; (answer == right) == (uniform(fmt.Sprint(call, lm.Noise{})) < skill) {
					probabilities[i][j] = surety
				}
			}
		}
	}
	return probabilities, nil
}

// Check refuses what Generate would.
func (s *Student) Check(_ context.Context, requests []lm.Request) error {
	_, err := s.read(inputsOf(requests))
	return err
}

func inputsOf(requests []lm.Request) []lm.Input {
	inputs := make([]lm.Input, len(requests))
	for i, request := range requests {
		inputs[i] = request.Input
	}
	return inputs
}

var framedRow = regexp.MustCompile(`Text: "(.*)"`)

func (s *Student) read(inputs []lm.Input) ([]Call, error) {
	calls := make([]Call, len(inputs))
	for i, input := range inputs {
		switch {
		case len(input.Messages) > 0:
			last := len(input.Messages) - 1
			var before []string
			for _, message := range input.Messages[:last] {
				before = append(before, message.Content)
			}
			calls[i] = Call{strings.Join(before, "\n"), input.Messages[last].Content}
			if last == 0 && strings.Contains(calls[i].Input, "\n\n") {
				calls[i].Instruction, calls[i].Input, _ = strings.Cut(calls[i].Input, "\n\n")
			}
			if framed := framedRow.FindStringSubmatch(calls[i].Input); framed != nil {
				calls[i].Input = framed[1]
			}
		case input.Text != "":
			calls[i].Instruction, calls[i].Input, _ = strings.Cut(strings.TrimSpace(input.Text), "\n\n")
		default:
			return nil, &lm.RequestError{Index: i, Err: errors.New("the request is empty")}
		}
		if s.Context > 0 && len(calls[i].Instruction)+len(calls[i].Input) > s.Context {
			return nil, &lm.RequestError{Index: i, Err: errors.New("the prompt is past the context")}
		}
	}
	return calls, nil
}

func (s *Student) accept(ctx context.Context, inputs []lm.Input) ([]Call, error) {
	calls, err := s.read(inputs)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	s.Batches = append(s.Batches, calls)
	s.Clock.spend(time.Duration(len(calls)) * s.PerCall)
	return calls, nil
}

// uniform maps a key to a number in [0, 1).
func uniform(key string) float64 {
	sum := sha256.Sum256([]byte(key))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}

// CountTokens takes each word for a token.
func (s *Student) CountTokens(text string) (int, error) { return len(strings.Fields(text)), nil }
