// Package lm is how the rest of tipster sees a language model: requests, replies and a few small
// interfaces. It has no cgo, so tasks, methods and their tests build without the engine.
package lm

import (
	"context"
	"fmt"
	"math"
)

// Roles of chat messages.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
)

// Message is one chat turn. Its content is always text: control tokens in it are not obeyed.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Input is what a model continues. Exactly one of Messages, Text and Tokens is set.
type Input struct {
	Messages []Message // laid out by the model's own chat template
	Opening  string    // with Messages: the start of the reply, written for the model
	Text     string    // no template; control tokens stay text
	Tokens   []int32
}

// Sampling says how a reply is drawn. Temperature applies first, then TopK, then TopP.
type Sampling struct {
	MaxTokens   int
	Temperature float64 // 0 is greedy
	TopK        int     // 0 keeps every token
	TopP        float64 // 0 and 1 keep every token
	IgnoreEOS   bool
}

// SamplerOrder is that order as llama-server takes it. Its own has the temperature last, and more steps.
func SamplerOrder() []string { return []string{"temperature", "top_k", "top_p"} }

// Validate names the first setting that is out of range.
func (s Sampling) Validate() error {
	switch {
	case s.MaxTokens < 1:
		return fmt.Errorf("max tokens is %d; it must be at least 1", s.MaxTokens)
	case !(s.Temperature >= 0) || math.IsInf(s.Temperature, 0):
		return fmt.Errorf("temperature is %v; it must be 0 (greedy) or more", s.Temperature)
	case s.TopK < 0:
		return fmt.Errorf("top-k is %d; it must be 0 (off) or more", s.TopK)
	case !(s.TopP >= 0 && s.TopP <= 1):
		return fmt.Errorf("top-p is %v; it must be between 0 and 1", s.TopP)
	}
	return nil
}

// CheckTemperature is for scoring and training, which need a distribution and so cannot be greedy.
func CheckTemperature(temperature float64) error {
	if !(temperature >= 0.01 && temperature <= 100) {
		return fmt.Errorf("temperature is %v; it must be from 0.01 to 100", temperature)
	}
	return nil
}

// Noise keys a request's random numbers. Requests with equal keys face the same noise, whatever
// their prompts and their order in a call.
type Noise struct {
	Seed, Example, Sample uint64
}

// Request asks for one reply.
type Request struct {
	Input
	Sampling
	Noise    Noise
	Logprobs bool
	// Settled, if set, sees the reply's text after each token, and ends the reply by returning true.
	Settled func(reply string) bool
}

// Finish says why a reply ended.
type Finish string

// The ways a reply ends.
const (
	Stop    Finish = "stop"    // the model wrote an end token
	Length  Finish = "length"  // MaxTokens, or the model's context, cut it off
	Settled Finish = "settled" // Request.Settled ended it
)

// Reply is a model's answer to a Request.
type Reply struct {
	Text      string // valid UTF-8, without the opening and the end token
	Finish    Finish
	PromptIDs []int32
	IDs       []int32   // as sampled, the end token included
	Logprobs  []float32 // of IDs, over the whole vocabulary at temperature 1; only when asked for
}

// Generator writes replies. One call takes any number of requests, computes what they share once,
// and answers in their order.
type Generator interface {
	Generate(ctx context.Context, requests []Request) ([]Reply, error)
}

// Question asks how likely a model is to give each of Answers as its whole reply.
type Question struct {
	Input
	Answers []string
	// Floor saves work: an answer is reported as 0 once its probability is known to be below it.
	Floor float64
	// Begun asks only how likely the reply is to begin as the answer does, up to the token that tells it
	// from the other answers. That is seldom more than one, so a whole set of labels costs as little as one.
	Begun bool
}

// Scorer gives, for each question and answer, the probability of that answer followed by an end
// token, if the reply were sampled at the given temperature. An answer in the same tokens as an earlier one
// gets 0, so that they can be summed.
type Scorer interface {
	Score(ctx context.Context, questions []Question, temperature float64) ([][]float64, error)
}

// RequestError is a fault of one request or question, such as a prompt past the context. The call
// that returns it has computed nothing, or else keeps it for a call without that request.
type RequestError struct {
	Index int
	Err   error
}

func (e *RequestError) Error() string { return fmt.Sprintf("request %d: %v", e.Index+1, e.Err) }

func (e *RequestError) Unwrap() error { return e.Err }

// Checker finds what Generate would refuse, as a *RequestError, at little cost. An endpoint may
// know of a fault only after Generate has met it.
type Checker interface {
	Check(ctx context.Context, requests []Request) error
}

// Counter gives the length of plain text in a model's tokens.
type Counter interface {
	CountTokens(text string) (int, error)
}

// Sizer gives the length of a whole input in a model's tokens, with its template.
type Sizer interface {
	CountInput(Input) (int, error)
}

// Hashed is a model that can identify its weights, as far as they can be known.
type Hashed interface {
	Hash() string
}
