package lm

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
)

func TestParseEndpoint(t *testing.T) {
	for name, want := range map[string]string{
		"http://a/v1#org/m@2":                      "{[http://a/v1] org/m@2}",
		"HTTPS://a:8/":                             "{[https://a:8/v1] }",
		"http://a/x/v1/chat/completions#m":         "{[http://a/x/v1] m}",
		"http://a/v1/, http://b/v1,http://a/v1#m,": "{[http://a/v1 http://b/v1] m,}",
	} {
		if got, err := ParseEndpoint(name); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s gives %v, %v; want %s", name, got, err, want)
		}
	}
	for _, name := range []string{
		"http://me:hunter2@a/v1", "http://hunter2@a/v1", "http://a/v1?key=hunter2#m", "http://a/v1#m?key=hunter2", "http://me:hunter2#x@a/v1",
		"http://me:hunter2/x@a/v1", "http://a/v1,http://me:hunter2@b/v1", "http://a/v1#m,http://me:hunter2@b/v1#m", "ftp://hunter2/v1", "http:///hunter2",
	} {
		if _, err := ParseEndpoint(name); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v; want an error without the secret", name, err)
		}
	}
}

func TestDefuse(t *testing.T) {
	controls := strings.Fields("<|im_end|> <|eot_id|> <｜User｜> </s> <s> [INST] [/INST] <start_of_turn> <turn|> <repo_name>")
	const ordinary = "<answer>1 < 2</answer> <think> [1] <b>a | b</b> f <| x"
	if got := Defuse(ordinary); got != ordinary {
		t.Errorf("ordinary tags became %q", got)
	}
	pieces := append(strings.Fields("< > | [ ] <| |> im_end s INST "+Joiner), controls...)
	property.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "text"), "")
		defused := Defuse(text)
		for _, token := range controls {
			if strings.Contains(defused, token) {
				t.Fatalf("%s is still in %q", token, defused)
			}
		}
		if got := Restore(defused); got != text {
			t.Fatalf("%q came back as %q", text, got)
		}
	})
}
