package method

// AdapterSettings are the knobs of every method that trains an adapter, for a teacher or for the student.
type AdapterSettings struct {
	LoRARank     int      `toml:"lora_rank" valid:"[1,1024]"`
	LoRAAlpha    float64  `toml:"lora_alpha" valid:"(0,65536]"`
	LoRATargets  []string `toml:"lora_targets"`
	LearningRate float64  `toml:"learning_rate" valid:"[0,1]"`
	WeightDecay  float64  `toml:"weight_decay" valid:"[0,1]"`
	ClipNorm     float64  `toml:"clip_norm" valid:"[0,inf)"`
	KLWeight     float64  `toml:"kl_weight" valid:"[0,inf)"`
}

func adapterDefaults() AdapterSettings {
	return AdapterSettings{LoRARank: 32, LoRAAlpha: 64, LoRATargets: []string{"q", "k", "v", "o"}, LearningRate: 8e-4, ClipNorm: 1, KLWeight: 0.01}
}

// TuneSettings are the knobs of the methods that train the student.
type TuneSettings struct {
	WarmupShare    float64 `toml:"warmup_share" valid:"[0,1]"`
	DecayShare     float64 `toml:"decay_share" valid:"[0,1]"`
	Epochs         int     `toml:"epochs" valid:"[1,1e6]"`
	Patience       float64 `toml:"patience" valid:"(0,1e6]"` // in epochs
	ValidationRows int     `toml:"validation_rows" valid:"[1,1e6]"`

	Traces             string  `toml:"traces" valid:"auto|reasoning|answer"`
	BriefShare         float64 `toml:"brief_share" valid:"[0,1)"`
	RolloutTemperature float64 `toml:"rollout_temperature" valid:"[0,100]"` // 0: the method chooses
	CollectShare       float64 `toml:"collect_share" valid:"(0,0.9]"`
	Beta               float64 `toml:"beta" valid:"(0,inf)"`
	RightScore         float64 `toml:"right_score" valid:"(0,1]"`
}

func tuneDefaults() TuneSettings {
	return TuneSettings{WarmupShare: 0.03, DecayShare: 1, Epochs: 5, Patience: 2, ValidationRows: 64, Traces: "auto", BriefShare: 0.8, CollectShare: 0.4, Beta: 0.1, RightScore: 1}
}
