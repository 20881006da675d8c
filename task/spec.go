package task

import (
	"cmp"

	"tipster/lm"
)

// Spec is the settings that define a task. What is left empty comes from the built-in task, if one
// is named, or is inferred from the data.
type Spec struct {
	Task       string   `toml:"task,omitempty"`
	Data       string   `toml:"data,omitempty"`
	Val        string   `toml:"val,omitempty"`
	Test       string   `toml:"test,omitempty"`
	Input      string   `toml:"input,omitempty"`  // a column, or a template such as "{subject}: {body}"
	Target     string   `toml:"target,omitempty"` // a column
	Verifier   string   `toml:"verifier,omitempty"`
	Labels     []string `toml:"labels,omitempty"`
	BasePrompt string   `toml:"base_prompt,omitempty"`
	Placement  string   `toml:"placement,omitempty"`
	SplitSeed  uint64   `toml:"split_seed,omitempty"`
	MaxTokens  int      `toml:"max_tokens,omitempty" valid:"[0,1e6]"` // of a reply

	// Each keeps only so many rows of its split, as a stratified sample. 0 keeps all.
	TrainLimit int `toml:"train_limit,omitempty" valid:"[0,inf)"`
	ValLimit   int `toml:"val_limit,omitempty" valid:"[0,inf)"`
	TestLimit  int `toml:"test_limit,omitempty" valid:"[0,inf)"`

	Metric    string `toml:"metric,omitempty"`
	Group     string `toml:"group,omitempty"`                    // a column to route by
	Reasoning string `toml:"reasoning,omitempty"`                // a column of worked solutions
	Problems  int    `toml:"problems,omitempty" valid:"[0,1e6]"` // to generate, where no Data is given

	FreshProblems int `toml:"fresh_problems,omitempty" valid:"[0,1e5]"` // to generate as a second test

	Temperature *float64 `toml:"temperature,omitempty" valid:"[0,100]"`
	TopK        *int     `toml:"top_k,omitempty" valid:"[0,1e6]"`
	TopP        *float64 `toml:"top_p,omitempty" valid:"[0,1]"`

	// A task that has no use for one of these ignores it, so that a preset can set them all.
	MatchCase     bool    `toml:"match_case"`
	RankLabels    bool    `toml:"rank_labels"`
	LastAnswer    bool    `toml:"last_answer"`
	PartialCredit float64 `toml:"partial_credit" valid:"[0,1)"`
}

// sampling puts what the user has set over a task's defaults.
func (s Spec) sampling(defaults lm.Sampling) lm.Sampling {
	defaults.MaxTokens = cmp.Or(s.MaxTokens, defaults.MaxTokens)
	defaults.Temperature = *cmp.Or(s.Temperature, &defaults.Temperature)
	defaults.TopK = *cmp.Or(s.TopK, &defaults.TopK)
	defaults.TopP = *cmp.Or(s.TopP, &defaults.TopP)
	return defaults
}
