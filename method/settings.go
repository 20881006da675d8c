package method

// Settings are the knobs of every method. The valid tag gives a number's range, as an interval, or
// the words that a text may be.
type Settings struct {
	GroupSize     int  `toml:"group_size" valid:"[1,4096]"` // prompts written a step
	BatchSize     int  `toml:"batch_size" valid:"[1,65536]"`
	BalanceLabels bool `toml:"balance_labels"`
	Samples       int  `toml:"samples" valid:"[1,1024]"`         // of the student, for each prompt and training row
	Shots         *int `toml:"shots,omitempty" valid:"[0,1024]"` // nil: the method chooses
	// MaxPromptTokens caps what a prompt adds to each request. 0 is no cap.
	MaxPromptTokens int `toml:"max_prompt_tokens" valid:"[0,inf)"`

	TipTokens      int     `toml:"tip_tokens" valid:"[1,65536]"`
	TipTemperature float64 `toml:"tip_temperature" valid:"[0.01,100]"`
	TipTopK        int     `toml:"tip_top_k" valid:"[0,1e6]"`
	TipTopP        float64 `toml:"tip_top_p" valid:"[0,1]"`
	Steer          bool    `toml:"steer"`

	ExactReward       bool    `toml:"exact_reward"`
	RewardTemperature float64 `toml:"reward_temperature" valid:"[0.01,100]"`
	RewardOffset      float64 `toml:"reward_offset" valid:"(0,inf)"`

	BorderlineShare   float64 `toml:"borderline_share" valid:"[0,0.5]"`
	BorderlineSamples int     `toml:"borderline_samples" valid:"[2,1024]"`
	BorderlineLow     float64 `toml:"borderline_low" valid:"[0,1]"`
	BorderlineHigh    float64 `toml:"borderline_high" valid:"[0,1]"`
	BorderlinePool    int     `toml:"borderline_pool" valid:"[1,inf)"`
	BorderlineRows    int     `toml:"borderline_rows" valid:"[0,inf)"`

	AdapterSettings
	RLSettings
	TuneSettings
	SearchSettings
	BaselineSettings
	AutoSettings
}

// Defaults are sized for small models and a budget of minutes.
func Defaults() Settings {
	return Settings{
		GroupSize:     16,
		BatchSize:     8,
		BalanceLabels: true,
		Samples:       1,

		TipTokens:      48,
		TipTemperature: 0.9,
		Steer:          true,

		ExactReward:       true,
		RewardTemperature: 0.3,
		RewardOffset:      0.02,

		BorderlineShare:   0.15,
		BorderlineSamples: 4,
		BorderlineLow:     0.125,
		BorderlineHigh:    0.875,
		BorderlinePool:    256,

		AdapterSettings:  adapterDefaults(),
		TuneSettings:     tuneDefaults(),
		RLSettings:       rlDefaults(),
		SearchSettings:   searchDefaults(),
		BaselineSettings: baselineDefaults(),
		AutoSettings:     autoDefaults(),
	}
}

// The protocols that the papers share between their methods, for Method.Paper to start with.
const (
	LearningToTeach = `
		placement = "system"
		last_answer = true
		whole_splits = true
		test_samples = 16
		exact_reward = false
		balance_labels = false
		tip_temperature = 0.9
		tip_tokens = 300
		shots = 0
		borderline_rows = 3000`

	PRL = `
		placement = "user"
		match_case = true
		whole_splits = true
		finalists = 4096
		exact_reward = false
		balance_labels = false
		borderline_share = 0
		tip_tokens = 1024
		shots = 0`
)
