package method

// BaselineSettings are the knobs of the methods that write no text: given prompts and demonstrations.
type BaselineSettings struct {
	Prompt     string `toml:"prompt"`
	PromptFile string `toml:"prompt_file"`
	Manual     string `toml:"manual"`

	ShotReplies string `toml:"shot_replies" valid:"answer|reasoning|student"`
	ShotPool    int    `toml:"shot_pool" valid:"[1,100000]"`
	Redraw      bool   `toml:"redraw"`
}

func baselineDefaults() BaselineSettings {
	return BaselineSettings{ShotReplies: "answer", ShotPool: 4000}
}
