package table

import (
	"strings"

	"github.com/tidwall/gjson"
)

// JSONText reads a valid JSON value: a string's content, nothing for null, and any other as it was written.
func JSONText(value string) string {
	switch {
	case value == "" || value == "null":
		return ""
	case value[0] != '"':
		return value
	}
	return unescape(value[1 : len(value)-1])
}

// unescape copies the runs between escapes whole, where the libraries go a byte at a time.
func unescape(rest string) string {
	const codeBytes = len(`\u0000`)
	at := strings.IndexByte(rest, '\\')
	if at < 0 {
		return rest
	}
	var text strings.Builder
	text.Grow(len(rest))
	for ; at >= 0; at = strings.IndexByte(rest, '\\') {
		text.WriteString(rest[:at])
		end := at
		for strings.HasPrefix(rest[end:], `\u`) { // together, as two may make one character
			end += codeBytes
		}
		if end > at {
			text.WriteString(gjson.Parse(`"` + rest[at:end] + `"`).Str)
		} else {
			text.WriteByte("\n\"\\/\t\r\b\f"[strings.IndexByte(`n"\/trbf`, rest[at+1])])
			end += 2
		}
		rest = rest[end:]
	}
	text.WriteString(rest)
	return text.String()
}
