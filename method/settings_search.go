package method

// SearchSettings are the knobs of the methods in which a mutator rewrites prompts.
type SearchSettings struct {
	RowsShown int  `toml:"rows_shown" valid:"[1,64]"` // to the mutator, in one request
	FreshRows bool `toml:"fresh_rows"`
	LabelLine bool `toml:"label_line"`

	Accept       string `toml:"accept" valid:"race|frontier|parent"`
	ParentChoice string `toml:"parent_choice" valid:"leads|uniform"`
	Mutations    int    `toml:"mutations" valid:"[0,inf)"` // accepted ones that end the search; 0 is no end
	Clusters     int    `toml:"clusters" valid:"[1,64]"`   // by input length

	Beam        int `toml:"beam" valid:"[1,4096]"`
	Critiques   int `toml:"critiques" valid:"[1,64]"`
	Paraphrases int `toml:"paraphrases" valid:"[0,64]"`
}

func searchDefaults() SearchSettings {
	return SearchSettings{
		RowsShown: 2,
		FreshRows: true,

		Accept:       "race",
		ParentChoice: "leads",
		Clusters:     2,

		Beam:        2,
		Critiques:   1,
		Paraphrases: 3,
	}
}
