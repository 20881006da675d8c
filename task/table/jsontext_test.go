package table

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzJSONText(f *testing.F) {
	for _, seed := range []string{`plain`, `a\n\"\\\/\t\r\b\fz`, `\u00d7\ud83d\ude00 \\u0041\u0041`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		value, want := `"`+content+`"`, ""
		if !utf8.ValidString(value) || checkJSON(value) != nil || json.Unmarshal([]byte(value), &want) != nil {
			return
		}
		// Libraries differ on half a surrogate pair.
		if got := JSONText(value); got != want && !strings.ContainsRune(want, utf8.RuneError) {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	})
}
