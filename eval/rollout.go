package eval

import "tipster/lm"

// Rollout is the record of one student call: a reply, or the probability of a right one.
type Rollout struct {
	Prompt   string    `json:"prompt"` // its ID
	Example  uint64    `json:"example,string"`
	Sample   uint64    `json:"sample"`
	Tuned    bool      `json:"tuned,omitempty"` // the student had the run's adapter
	Exact    bool      `json:"exact,omitempty"` // Score is a probability, and there is no reply
	Output   string    `json:"output,omitempty"`
	Finish   lm.Finish `json:"finish,omitempty"`
	Score    float64   `json:"score"`
	Feedback string    `json:"feedback,omitempty"`
}
