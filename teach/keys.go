package teach

// Keys lists the names of the settings, which Settings.Set takes.
func Keys() []string {
	var keys []string
	for _, f := range new(Settings).fields() {
		keys = append(keys, f.key)
	}
	return keys
}
