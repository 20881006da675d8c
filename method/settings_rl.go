package method

// RLSettings are the knobs of the methods that train a teacher.
type RLSettings struct {
	MetaPrompt    string  `toml:"meta_prompt"`
	TipOpening    string  `toml:"tip_opening"`
	TipStop       string  `toml:"tip_stop"`
	ShotTokens    int     `toml:"shot_tokens" valid:"[1,65536]"`
	CutOffPenalty float64 `toml:"cut_off_penalty" valid:"[0,inf)"`

	Think           bool    `toml:"think"`
	ThinkTokens     int     `toml:"think_tokens" valid:"[1,65536]"`
	TagReward       float64 `toml:"tag_reward" valid:"[0,inf)"`
	StructureReward float64 `toml:"structure_reward" valid:"[0,inf)"`
	FormatReward    float64 `toml:"format_reward" valid:"[0,inf)"`

	KeepTips      bool `toml:"keep_tips"`
	Rematches     int  `toml:"rematches" valid:"[0,4096]"`
	SelectEvery   int  `toml:"select_every" valid:"[0,inf)"`
	SelectPrompts int  `toml:"select_prompts" valid:"[0,4096]"`

	Updates   int     `toml:"updates" valid:"[1,1024]"`
	ClipRatio float64 `toml:"clip_ratio" valid:"(0,inf)"`

	EntropyWeight float64 `toml:"entropy_weight" valid:"[0,inf)"`
	EntropyTarget float64 `toml:"entropy_target" valid:"[0,inf)"`
	EntropyGain   float64 `toml:"entropy_gain" valid:"[0,inf)"`
}

func rlDefaults() RLSettings {
	return RLSettings{
		ShotTokens:    48,
		CutOffPenalty: 0.2,

		Think:           true,
		ThinkTokens:     16,
		TagReward:       0.75,
		StructureReward: 0.75,
		FormatReward:    1,

		KeepTips: true,

		Updates:   1,
		ClipRatio: 0.2,

		EntropyWeight: 0.05,
		EntropyTarget: 0.7,
		EntropyGain:   10,
	}
}
