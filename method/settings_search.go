package method

// SearchSettings are the knobs of the methods in which a mutator rewrites prompts.
type SearchSettings struct{}

func searchDefaults() SearchSettings { return SearchSettings{} }
