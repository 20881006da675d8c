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

// Python's templates trim the four ASCII separators as spaces, and Go's do not. So each passes
// through the template as two rare spaces, the first of which is spaceMark.
const spaceMark = "\u1680"

var (
	hideSeparators = strings.NewReplacer(
		"\x1C", spaceMark+"\u2000", "\x1D", spaceMark+"\u2001", "\x1E", spaceMark+"\u2002", "\x1F", spaceMark+"\u2003",
		spaceMark, spaceMark+"\u2004")
	showSeparators = strings.NewReplacer(
		spaceMark+"\u2000", "\x1C", spaceMark+"\u2001", "\x1D", spaceMark+"\u2002", "\x1E", spaceMark+"\u2003", "\x1F",
		spaceMark+"\u2004", spaceMark)
)

// escape hides the first character of every control token in a message, and of an unfinished one at
// its end that the next message could finish. The template sees all other text as it was written.
func escape(content string, controls *tokenSet) string {
	content = hideSeparators.Replace(content)
	trimmed := strings.TrimRightFunc(content, unicode.IsSpace)
	var out strings.Builder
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
	if strings.ContainsRune(text, escapeMark) {
		text = escaped.ReplaceAllStringFunc(text, func(match string) string {
			code, _ := strconv.Atoi(strings.TrimPrefix(match, string(escapeMark)))
			return string(rune(code))
		})
	}
	if strings.Contains(text, spaceMark) {
		text = showSeparators.Replace(text)
	}
	return text
}
