package draft

import "strings"

// Either is "a, b or c".
func Either(choices []string) string {
	last := len(choices) - 1
	if last < 1 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

// Excerpt puts a text on one line of at most so many characters, to quote in a question. It keeps
// both ends, as the last words are often the answer.
func Excerpt(text string, characters int) string {
	const gap = " ... "
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) <= characters {
		return string(line)
	}
	kept := max(0, characters-len(gap))
	tail := kept / 3
	return string(line[:kept-tail]) + gap + string(line[len(line)-tail:])
}
