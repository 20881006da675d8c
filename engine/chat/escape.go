package chat

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// An escaped character is escapeMark, a Unicode noncharacter, and seven decimal digits. Trimming,
// a change of case and tojson all leave that as it is.
const escapeMark = '\uFDD0'

var escaped = regexp.MustCompile(string(escapeMark) + `\d{7}`)

// escape hides the first character of every control token in a message, and of an unfinished one at
// its end that the next message could finish. The template sees all other text as it was written.
func escape(content string, controls *tokenSet) string {
	var out strings.Builder
	trimmed := strings.TrimRightFunc(content, unicode.IsSpace)
	copied := 0
	for i, r := range trimmed {
		if id, _, open := controls.match(trimmed[i:]); id != noToken || open || r == escapeMark {
			fmt.Fprintf(&out, "%s%c%07d", content[copied:i], escapeMark, r)
			copied = i + len(string(r))
		}
	}
	if copied == 0 {
		return content
	}
	return out.String() + content[copied:]
}

func unescape(text string) string {
	if !strings.ContainsRune(text, escapeMark) {
		return text
	}
	return escaped.ReplaceAllStringFunc(text, func(match string) string {
		code, _ := strconv.Atoi(strings.TrimPrefix(match, string(escapeMark)))
		return string(rune(code))
	})
}
