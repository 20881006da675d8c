package method

// AutoSettings are the knobs of the method auto. It has sizes of its own, as those that suit a
// teacher's update do not suit a race.
type AutoSettings struct {
	AutoPrompts   int `toml:"auto_prompts" valid:"[2,4096]"` // tried a step
	AutoRows      int `toml:"auto_rows" valid:"[2,65536]"`   // that a new prompt meets first
	AutoFinalists int `toml:"auto_finalists" valid:"[1,4096]"`

	TryLayouts    bool `toml:"try_layouts"`
	TrySpellings  bool `toml:"try_spellings"`
	TryReflection bool `toml:"try_reflection"`
	TryTeacher    bool `toml:"try_teacher"`
	Calibrate     bool `toml:"calibrate"`
	Racing        bool `toml:"racing"`
	BeatChance    bool `toml:"beat_chance"`
}

func autoDefaults() AutoSettings {
	return AutoSettings{
		AutoPrompts: 5, AutoRows: 8, AutoFinalists: 3,
		TryLayouts: true, TrySpellings: true, TryReflection: true, TryTeacher: true, Calibrate: true, Racing: true, BeatChance: true,
	}
}
