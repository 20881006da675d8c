package table

// ReadText reads a file that is no table, such as a prompt, in the same encodings and line endings.
func ReadText(path string) (string, error) {
	content, err := readFile(path)
	if err != nil {
		return "", err
	}
	return (&Table{Path: path}).decode(content)
}
