package draft

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"tipster/lm"
)

// parrot gives its replies in turn. Each byte is a token, and 0 is the end token.
type parrot struct {
	replies []string
	calls   [][]lm.Request
}

func (p *parrot) Generate(_ context.Context, requests []lm.Request) ([]lm.Reply, error) {
	p.calls = append(p.calls, requests)
	replies := make([]lm.Reply, len(requests))
	for i, request := range requests {
		text, ended := strings.CutSuffix(p.replies[0], "\x00")
		replies[i] = lm.Reply{Text: text, Finish: lm.Length, PromptIDs: []rune("?" + request.Opening), IDs: []rune(p.replies[0])}
		if p.replies = p.replies[1:]; ended {
			replies[i].Finish = lm.Stop
		}
	}
	return replies, nil
}

func TestTexts(t *testing.T) {
	for reply, want := range map[string]Text{
		"\n\n Be brief.\n\nThis is better.": {"Be brief.", "\n\n", false},
		"a</b>c\n\n":                        {"a", "</b>", false},
		"One\ntwo\x00":                      {"One\ntwo", "", false},
		"One and":                           {"One and", "", true},
		`"Be brief."` + "\x00":              {Text: "Be brief."},
		`"Say "yes" or "no"."` + "\x00":     {Text: `Say "yes" or "no".`},
		`"yes" or "no"` + "\x00":            {Text: `"yes" or "no"`},
		`""` + "\x00":                       {},
	} {
		drafts, err := Write(t.Context(), &parrot{replies: []string{reply}}, []Script{{Parts: []Part{{Stops: []string{"\n\n", "</b>"}}}}}, lm.Sampling{})
		if err != nil || drafts[0].Texts[0] != want {
			t.Errorf("%q gave %+v, %v; want %+v", reply, drafts[0].Texts, err, want)
		}
	}
}

func TestPartsShareARunOnlyWhileItIsWhatTheModelSaw(t *testing.T) {
	line := []string{"\n"}
	model := &parrot{replies: []string{"a\n", "x\n", "b\x00", "c\n"}}
	scripts := []Script{{Parts: []Part{{"1", line, 9}, {"\n2", line, 9}, {"\n3", line, 9}}}, {Parts: []Part{{"", line, 9}}}}
	drafts, err := Write(t.Context(), model, scripts, lm.Sampling{})
	want := []Run{
		{[]rune("?1"), []rune("a\n2b\x00"), []bool{true, true, false, true, true}},
		{[]rune("?1a\n2b\n3"), []rune("c\n"), []bool{true, true}},
	}
	if err != nil || !reflect.DeepEqual(drafts[0].Runs, want) {
		t.Errorf("got %v, %v", drafts[0].Runs, err)
	}
	if len(model.calls) != 3 || len(model.calls[0]) != 2 || model.calls[1][0].Noise == model.calls[2][0].Noise {
		t.Errorf("the calls were %+v", model.calls)
	}
}

func TestExcerpt(t *testing.T) {
	if got := Excerpt(" a\n\tb ", 9); got != "a b" {
		t.Errorf("got %q", got)
	}
	if got := Excerpt("α"+strings.Repeat("é", 99)+"ω", 20); utf8.RuneCountInString(got) != 20 || !strings.HasPrefix(got, "α") || !strings.HasSuffix(got, "ω") {
		t.Errorf("got %q", got)
	}
}
