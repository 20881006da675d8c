package overlap

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// asciiSuffices reports that nine in ten of a text's letters and digits are ASCII, as in English with
// a foreign name in it. Reading ASCII alone then loses little.
func asciiSuffices(text string) bool {
	var ascii, others int
	for _, r := range text {
		if r < utf8.RuneSelf {
			ascii += int(min(wordBytes[r], 1))
		} else if unicode.IsLetter(r) || unicode.IsDigit(r) {
			others++
		}
	}
	return 9*others <= ascii
}

// wordBytes maps ASCII letters and digits to their lower case, and other bytes to 0.
var wordBytes = func() (table [256]byte) {
	for _, b := range []byte("abcdefghijklmnopqrstuvwxyz0123456789") {
		table[b], table[unicode.ToUpper(rune(b))] = b, b
	}
	return table
}()

// asciiWords appends runs of a-z and 0-9 in the lower-cased text: the words of Google's ROUGE.
func (v *vocabulary) asciiWords(words []id, text string) []id {
	// These two alone have ASCII in their lower case.
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\u212a", "k"), "İ", "i\u0307")
	for i := 0; i < len(text); i++ {
		word := link{piece: emptyPiece}
		for ; i < len(text) && wordBytes[text[i]] != 0; i++ {
			word = v.spell(word, wordBytes[text[i]])
		}
		if word.piece != emptyPiece {
			words = append(words, v.intern(word))
		}
	}
	return words
}

// unspaced lists the scripts that do not mark where words end.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// unicodeWords appends runs of letters and digits of any script, with their marks. In a script with
// no spaces, each letter is a word.
func (v *vocabulary) unicodeWords(words []id, text string) []id {
	text = cases.Fold().String(norm.NFKC.String(text)) + " "
	start, startsUnspaced := -1, false
	for i, r := range text {
		if unicode.IsMark(r) {
			continue
		}
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		alone := inWord && unicode.In(r, unspaced...)
		if start >= 0 && (!inWord || alone || startsUnspaced) {
			words, start = append(words, v.word(text[start:i])), -1
		}
		if start < 0 && inWord {
			start, startsUnspaced = i, alone
		}
	}
	return words
}

// tokens13a lower-cases and splits text by the rules of WMT's mteval-v13a, as SARI is published.
func tokens13a(text string) []string {
	text = strings.ToLower(text)
	for _, pair := range [][2]string{{"<skipped>", ""}, {"-\n", ""}, {"&quot;", `"`}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}} {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	digit := func(b byte) bool { return '0' <= b && b <= '9' }
	stop := func(b byte) bool { return b == '.' || b == ',' }
	text = " " + spacedSymbols.Replace(text) + " "
	text = spacePairs(text, "", " ", func(a, b byte) bool { return !digit(a) && stop(b) })
	text = spacePairs(text, " ", "", func(a, b byte) bool { return stop(a) && !digit(b) })
	text = spacePairs(text, "", " ", func(a, b byte) bool { return digit(a) && b == '-' })
	return strings.Fields(text)
}

var spacedSymbols = func() *strings.Replacer {
	var pairs []string
	for _, symbol := range "!\"#$%&()*+/:;<=>?@[\\]^_`{|}~" {
		pairs = append(pairs, string(symbol), " "+string(symbol)+" ")
	}
	return strings.NewReplacer(pairs...)
}()

// spacePairs puts a space inside each pair of bytes that matches, and before and after around it.
// Pairs do not overlap, which decides how runs of stops split.
func spacePairs(text, before, after string, matches func(a, b byte) bool) string {
	var spaced strings.Builder
	spaced.Grow(len(text) + len(text)/4)
	done := 0
	for i := 1; i < len(text); i++ {
		if matches(text[i-1], text[i]) {
			for _, part := range []string{text[done : i-1], before, text[i-1 : i], " ", text[i : i+1], after} {
				spaced.WriteString(part)
			}
			i++
			done = i
		}
	}
	spaced.WriteString(text[done:])
	return spaced.String()
}
