package teach

import (
	"gonum.org/v1/gonum/stat"

	"tipster/eval"
	"tipster/method"
	"tipster/task"
)

// Result is what a run found, as in result.json. Scores are of the test split, in 0..1.
type Result struct {
	Method string `json:"method"`
	// Prompt is the instruction or, where Policy names a kind of policy that varies, a description.
	Prompt         string      `json:"prompt"`
	Demonstrations []task.Turn `json:"demonstrations,omitempty"`
	// Placement is set where it is not the task's, or is task.Each.
	Placement task.Placement `json:"placement,omitempty"`
	Frame     task.Frame     `json:"frame,omitzero"`
	Policy    string         `json:"policy,omitempty"`
	// What a fixed prompt and the base prompt add to each request, with the chat template.
	PromptTokens int `json:"prompt_tokens,omitempty"`
	BaseTokens   int `json:"base_prompt_tokens,omitempty"`

	Metric   string        `json:"metric,omitempty"`
	Base     eval.Summary  `json:"base"`
	Learned  eval.Summary  `json:"learned"`
	Gain     float64       `json:"gain"`
	GainCI   eval.Interval `json:"gain_ci"` // paired over examples
	N        int           `json:"n"`
	Steps    int           `json:"steps"`
	Rollouts int           `json:"rollouts"` // every student call
	Seconds  float64       `json:"seconds"`
	Revision int           `json:"revision,omitempty"` // method.Revision, when the run began

	BaseKept bool     `json:"base_kept"`          // Prompt is the base prompt
	Majority *float64 `json:"majority,omitempty"` // label tasks: the score of always giving train's commonest label
	Notes    []string `json:"notes,omitempty"`    // sentences for the user

	// Training is given by a method that Tunes. Base is then the student before, and Learned the student after.
	Training *Effort `json:"training,omitempty"`

	// The papers' own figures, where the settings ask for them. Neither is the score of Prompt.
	Sampled    *Sampled      `json:"sampled,omitempty"`
	SingleBest *eval.Summary `json:"single_best,omitempty"` // the part of a router that did best on the test

	// Stored says that the run had finished before, and nothing was computed now.
	Stored bool `json:"-"`
}

// Fixed gives the prompt of a result whose Policy is empty.
func (r *Result) Fixed() task.Prompt {
	return task.Prompt{Instruction: r.Prompt, Demonstrations: r.Demonstrations, Placement: r.Placement, Frame: r.Frame}
}

// Effort is what went into a student's adapter.
type Effort struct {
	method.Trained
	Checkpoint      int     `json:"checkpoint"` // the step whose adapter is kept
	Seconds         float64 `json:"seconds"`    // of the steps, with their sampling and validation
	TokensPerSecond float64 `json:"tokens_per_second"`
}

// Sampled is the test scores of prompts that were drawn from the teacher with no selection.
type Sampled struct {
	Mean float64        `json:"mean"`
	SD   float64        `json:"sd"` // 0 for one prompt
	Each []eval.Summary `json:"each"`
}

func sampledOf(each []eval.Summary) *Sampled {
	if len(each) == 0 {
		return nil
	}
	scores := make([]float64, len(each))
	for i, summary := range each {
		scores[i] = summary.Score
	}
	sampled := &Sampled{Mean: stat.Mean(scores, nil), Each: each}
	if len(each) > 1 {
		sampled.SD = stat.StdDev(scores, nil)
	}
	return sampled
}
