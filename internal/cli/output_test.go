package cli

import (
	"strings"
	"testing"
	"time"
	"unicode"
)

const unruly = "a\x1b[2Jb\u009b1mc\r\x07\x7f é\n\tend"

func TestOutputEscapesControlCharacters(t *testing.T) {
	var text, encoded, notes strings.Builder
	(&output{to: &text}).printf("%s", unruly)
	newDisplay(&notes).logf("%s", unruly)
	if err := (&output{to: &encoded}).jsonLine(unruly); err != nil {
		t.Fatal(err)
	}
	obeyed := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	for _, got := range []string{text.String(), notes.String(), encoded.String()} {
		if strings.ContainsFunc(got, obeyed) {
			t.Errorf("a control character got through in %q", got)
		}
	}
	wantPhrases(t, text.String(), `a\u001b[2Jb`, " é\n\tend")
	if got := decode[string](t, encoded.String()); got != unruly {
		t.Errorf("JSON decodes to %q, want %q", got, unruly)
	}
}

func TestProgressInALogIsOccasional(t *testing.T) {
	var log strings.Builder
	var now time.Time
	screen := newDisplay(&log)
	screen.now = func() time.Time { return now }
	screen.count("loading", 0, 1)
	screen.count("loading", 1, 1)
	for second := range 21 {
		screen.transfer("downloading", int64(second)*10e6, 200e6)
		now = now.Add(time.Second)
	}
	want := "downloading: 10%, 18s left, 20 MB of 200 MB\ndownloading: 85%, 3s left, 170 MB of 200 MB\n"
	if log.String() != want {
		t.Errorf("got:\n%swant:\n%s", log.String(), want)
	}
}
