package rlloop

// Settings are the knobs of Free-Form RL. The valid tag gives a number's range, as an interval.
type Settings struct {
	GroupSize int `toml:"group_size" valid:"[2,4096]"`
	BatchSize int `toml:"batch_size" valid:"[1,65536]"`

	MetaPrompt     string  `toml:"meta_prompt"`
	TipOpening     string  `toml:"tip_opening"`
	TipStop        string  `toml:"tip_stop"`
	TipTokens      int     `toml:"tip_tokens" valid:"[1,65536]"`
	TipTemperature float64 `toml:"tip_temperature" valid:"[0.01,100]"`

	ExactReward       bool    `toml:"exact_reward"`
	RewardTemperature float64 `toml:"reward_temperature" valid:"[0.01,100]"`
	RewardOffset      float64 `toml:"reward_offset" valid:"(0,inf)"`
	CutOffPenalty     float64 `toml:"cut_off_penalty" valid:"[0,inf)"`

	LoRARank     int      `toml:"lora_rank" valid:"[1,1024]"`
	LoRAAlpha    float64  `toml:"lora_alpha" valid:"(0,65536]"`
	LoRATargets  []string `toml:"lora_targets"`
	LearningRate float64  `toml:"learning_rate" valid:"[0,1]"`
	WeightDecay  float64  `toml:"weight_decay" valid:"[0,1]"`
	ClipNorm     float64  `toml:"clip_norm" valid:"[0,inf)"`

	KLWeight      float64 `toml:"kl_weight" valid:"[0,inf)"`
	EntropyWeight float64 `toml:"entropy_weight" valid:"[0,inf)"`
	EntropyTarget float64 `toml:"entropy_target" valid:"[0,inf)"`
	EntropyGain   float64 `toml:"entropy_gain" valid:"[0,inf)"`

	BorderlineShare   float64 `toml:"borderline_share" valid:"[0,0.5]"`
	BorderlineSamples int     `toml:"borderline_samples" valid:"[2,1024]"`
	BorderlineLow     float64 `toml:"borderline_low" valid:"[0,1]"`
	BorderlineHigh    float64 `toml:"borderline_high" valid:"[0,1]"`
	BorderlinePool    int     `toml:"borderline_pool" valid:"[1,inf)"`
}

// Defaults are sized for a small teacher and a budget of minutes.
func Defaults() Settings {
	return Settings{
		GroupSize: 16,
		BatchSize: 8,

		TipTokens:      48,
		TipTemperature: 0.9,

		ExactReward:       true,
		RewardTemperature: 0.3,
		RewardOffset:      0.02,
		CutOffPenalty:     0.2,

		LoRARank:     32,
		LoRAAlpha:    64,
		LoRATargets:  []string{"q", "k", "v", "o"},
		LearningRate: 8e-4,
		ClipNorm:     1,

		KLWeight:      0.01,
		EntropyWeight: 0.05,
		EntropyTarget: 0.7,
		EntropyGain:   10,

		BorderlineShare:   0.15,
		BorderlineSamples: 4,
		BorderlineLow:     0.125,
		BorderlineHigh:    0.875,
		BorderlinePool:    256,
	}
}
