package verifier

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
)

func mustNew(t testing.TB, name string, labels ...string) Verifier {
	t.Helper()
	return mustBuild(t, name, Options{Labels: labels})
}

var awkwardLabels = []string{"good", "good enough", "U.S.", "Très bon", "否定", "ΚΑΚΟΣ", "👍"}

func TestLabelScore(t *testing.T) {
	v := mustNew(t, "label", awkwardLabels...)
	for _, c := range []struct {
		target, reply string
		want          float64
	}{
		{"good", "good", 1},
		{"good", " \nGOOD.\n", 1},
		{"good", "good..", 0},
		{"good", "good!", 0},
		{"good", "It is good", 0},
		{"good", "good enough", 0},
		{"good", "", 0},
		{"good enough", "good", 0},
		{"U.S.", "u.s.", 1},
		{"U.S.", "U.S", 1},
		{"Très bon", "TRÈS BON", 1},
		{"ΚΑΚΟΣ", "κακος", 1},
	} {
		got, err := v.Verify(Case{Target: c.target}, c.reply)
		if err != nil || got.Score != c.want {
			t.Errorf("%q for %q: got %+v, %v; want score %v", c.reply, c.target, got, err, c.want)
		}
		if c.want == 0 && !strings.Contains(got.Feedback, c.target) {
			t.Errorf("feedback %q does not name the right label %q", got.Feedback, c.target)
		}
	}
	if _, err := v.Verify(Case{Target: "bad"}, "bad"); err == nil {
		t.Error("a target outside the labels was scored")
	}
}

func TestLabelSettled(t *testing.T) {
	v := mustNew(t, "label", awkwardLabels...)
	for reply, want := range map[string]bool{
		"": false, " \n": false, "Go": false, "good": false, "good ": false, "good.\n": false, "good e": false,
		"Tr\xc3": false, "Tr\ufffd": false, "\xf0\x9f\x91": false, "\ufffd\ufffd\ufffd": false,
		"The": true, "good,": true, "good. I": true, "go ": true, "good..": true, "Tr\ufffds": true, "x\xc3": true,
	} {
		if got := v.Settled(reply); got != want {
			t.Errorf("Settled(%q) = %v, want %v", reply, got, want)
		}
	}
}

func TestNoPrefixOfARightLabelIsSettled(t *testing.T) {
	v := mustNew(t, "label", awkwardLabels...)
	property.Check(t, func(t *rapid.T) {
		c := Case{Target: rapid.SampledFrom(awkwardLabels).Draw(t, "target")}
		space := rapid.StringOf(rapid.SampledFrom([]rune(" \n\u00a0\u3000")))
		reply := space.Draw(t, "before") + rapid.SampledFrom(v.(Enumerable).Answers(c)).Draw(t, "answer") + space.Draw(t, "after")
		if got, err := v.Verify(c, reply); err != nil || got.Score != 1 {
			t.Fatalf("%q: got %+v, %v", reply, got, err)
		}
		for end := range len(reply) + 1 {
			if v.Settled(reply[:end]) || v.Settled(strings.ToValidUTF8(reply[:end], "\ufffd")) {
				t.Fatalf("%q is settled on the way to %q", reply[:end], reply)
			}
		}
	})
}

func TestLabelAnswers(t *testing.T) {
	for target, want := range map[string][]string{
		"positive": {"positive", "positive.", "Positive", "Positive."},
		"SPAM":     {"SPAM", "SPAM.", "Spam", "Spam.", "spam", "spam."},
		"misc.":    {"misc", "misc.", "Misc", "Misc."},
		"否定":       {"否定", "否定."},
	} {
		if got := (label{}).Answers(Case{Target: target}); !slices.Equal(got, want) {
			t.Errorf("Answers(%q) = %q, want %q", target, got, want)
		}
	}
}

func TestLabelMatchCase(t *testing.T) {
	v := mustBuild(t, "label", Options{Labels: []string{"Human", "U.S.", "us", "US"}, MatchCase: true})
	for reply, want := range map[string]Result{
		"\tHuman\n": {Score: 1, Label: "Human"}, "human": {}, "Human.": {}, "US": {Label: "US"}, "us": {Label: "us"},
	} {
		got := mustVerify(t, v, Case{Target: "human"}, reply)
		if got.Score != want.Score || got.Label != want.Label || got.WellFormed != (want.Label != "") {
			t.Errorf("%q: got %+v, want %+v", reply, got, want)
		}
	}
	for reply, want := range map[string]bool{" Hu": false, "Human ": false, "U.S.": false, "hu": true, "Human.": true} {
		if got := v.Settled(reply); got != want {
			t.Errorf("Settled(%q) = %v, want %v", reply, got, want)
		}
	}
	if got := v.(Enumerable).Answers(Case{Target: "human"}); !slices.Equal(got, []string{"Human"}) {
		t.Errorf("the answers are %q", got)
	}
}

func TestNewRefuses(t *testing.T) {
	for _, c := range []struct {
		name   string
		labels []string
		want   string
	}{
		{"lable", nil, "countdown, exact, exec:COMMAND"},
		{"label", nil, "needs labels"},
		{"rouge:2", nil, "takes nothing"},
		{"exec", nil, "exec:COMMAND"},
		{"judge: ", nil, "judge:RUBRIC_FILE"},
		{"judge:absent.txt", nil, "absent.txt"},
		{"label", []string{"yes", " ."}, "empty"},
		{"label", []string{"yes", "Yes."}, "the same label"},
	} {
		if _, err := New(c.name, Options{Labels: c.labels}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("New(%q, %q) = %v, want an error with %q", c.name, c.labels, err, c.want)
		}
	}
}

func FuzzLabel(f *testing.F) {
	v := mustNew(f, "label", awkwardLabels...)
	f.Add("good e", "nough.")
	f.Add("Tr\xc3", "\xa8s bon")
	f.Add("The", "")
	f.Fuzz(func(t *testing.T, start, rest string) {
		for _, target := range awkwardLabels {
			got, err := v.Verify(Case{Target: target}, start+rest)
			if err != nil || got.Score == 1 && v.Settled(start) {
				t.Fatalf("%q was settled, yet %q gives %+v, %v", start, start+rest, got, err)
			}
		}
	})
}

func TestALabelWithNoCaseHasOneStyle(t *testing.T) {
	for _, label := range []string{"1", "-1", "好"} {
		for _, style := range LabelStyles {
			if got := style(label); got != label {
				t.Errorf("%q is written %q", label, got)
			}
		}
	}
}
