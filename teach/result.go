package teach

import (
	"time"

	"tipster/eval"
)

// Result is what a run found, as in result.json. Scores are of the test split, in 0..1.
type Result struct {
	Method   string        `json:"method"`
	Prompt   string        `json:"prompt"`
	Base     eval.Estimate `json:"base"`
	Learned  eval.Estimate `json:"learned"`
	Gain     float64       `json:"gain"`
	GainCI   eval.Interval `json:"gain_ci"` // paired over examples
	N        int           `json:"n"`
	Steps    int           `json:"steps"`
	Rollouts int           `json:"rollouts"` // every student call
	Seconds  float64       `json:"seconds"`

	BaseKept bool     `json:"base_kept"`          // Prompt is the base prompt
	Majority *float64 `json:"majority,omitempty"` // label tasks: the score of always giving train's commonest label
	Notes    []string `json:"notes,omitempty"`    // sentences for the user

	// Stored says that the run had finished before, and nothing was computed now.
	Stored bool `json:"-"`
}

// The phases of a run, in order.
const (
	Preparing = "prepare"
	Training  = "train"
	Selecting = "select"
	Testing   = "test"
	Finished  = "done"
)

// Progress is where a run stands. It is reported at each phase, step and call to the student.
type Progress struct {
	Phase   string
	Done    float64 // of the whole run, 0..1; it never falls
	Step    int     // steps finished
	Reward  float64 // the mean reward of the last step's prompts
	Score   float64 // their mean score, in 0..1
	Calls   int     // to the student
	Elapsed time.Duration
}
