package llama

import (
	"iter"
	"unicode"
	"unicode/utf8"
)

// maxWindow is the most bytes that libllama tokenizes at once. Its regular expressions recurse on
// every character of a word, overflowing a 1 MB stack near 4,100, and some of its loops are quadratic.
const maxWindow = 2048

// windows cuts valid UTF-8 into parts of at most maxWindow bytes. The parts give the same tokens as
// the whole, unless one word, or one run of spaces and symbols, is longer than that.
func windows(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			end := windowEnd(text)
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}

func windowEnd(text string) int {
	if len(text) <= maxWindow {
		return len(text)
	}
	for _, canCut := range []func(string, int) bool{IsWordGap, endsLettersOrDigits} {
		for i := maxWindow; i > 0; i-- {
			if utf8.RuneStart(text[i]) && canCut(text, i) {
				return i
			}
		}
	}
	end := maxWindow
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}

// IsWordGap reports whether text[i] is a lone space between two words. A text that is cut just
// before such a space gives the same tokens as it does whole.
func IsWordGap(text string, i int) bool {
	if i == 0 || i+1 >= len(text) || text[i] != ' ' {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i+1:])
	return !unicode.IsSpace(before) && !unicode.IsSpace(after) && before != '▁' // SentencePiece's space
}

// endsLettersOrDigits finds the cuts of a text without spaces, such as Chinese or compact JSON.
func endsLettersOrDigits(text string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i:])
	if unicode.IsNumber(before) {
		return !unicode.IsNumber(after)
	}
	return unicode.IsLetter(before) && !unicode.In(after, unicode.L, unicode.M) && after != '\''
}
