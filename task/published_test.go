package task

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestBuiltinsReadPublishedForms(t *testing.T) {
	const news = "\"3\",\"Shares rise\",\"Banks led, again.\"\n\"4\",\"A new chip\",\"It is small.\"\n"
	wantNews := [][2]string{{"Shares rise Banks led, again.", "Business"}, {"A new chip It is small.", "Tech"}}
	for _, c := range []struct {
		task, name, content string
		want                [][2]string
	}{
		{"trec", "train_5500.label", "DESC:manner How , then ?\r\nLOC:city Which twin\xf0town ?\n", [][2]string{{"How , then ?", "Description"}, {"Which twin town ?", "Location"}}},
		{"agnews", "test.csv", news, wantNews},
		{"agnews", "test.csv", "Class Index,Title,Description\n" + news, wantNews},
		{"agnews", "test.csv", "label,title,description\n" + news, wantNews},
	} {
		got := mustLoad(t, Spec{Task: c.task, Test: writeFile(t, c.name, c.content)})
		for i, want := range c.want {
			if e := exampleAt(got, i+1+strings.Count(c.content, "\n")-len(c.want)); [2]string{e.Input, e.Target} != want {
				t.Errorf("%q: got %q and %q, want %q", c.content, e.Input, e.Target, want)
			}
		}
	}
	if _, err := Load(Spec{Task: "mr", Data: writeFile(t, "rt-polarity.pos", rows("a fine film #", ""))}); err == nil || !strings.Contains(err.Error(), "data/cls") {
		t.Errorf("a file of texts alone gave %v", err)
	}
}

func TestTitlesAndTotalsAreNoExamples(t *testing.T) {
	sums := rows("what is # and nothing more?,#", "")
	for _, c := range []struct {
		content, note string
		rows          int
	}{
		{"question,answer\n" + sums + "Total,190\n", `line 22, "Total", was skipped`, 20},
		{"Sums of the week,\n" + sums, `line 1, "Sums of the week", has one cell`, 20},
		{"question,answer\ntotal,1\n" + sums + "Total,190\n", "22 rows", 22},
	} {
		got := mustLoad(t, Spec{Test: writeFile(t, "a.csv", c.content), Verifier: "number"})
		if len(got.Test) != c.rows || !slices.ContainsFunc(got.Notes, func(note string) bool { return strings.Contains(note, c.note) }) {
			t.Errorf("got %d rows and %q, want %d and %q", len(got.Test), got.Notes, c.rows, c.note)
		}
	}
}

func TestPointsThatMayMarkThousands(t *testing.T) {
	const grouped = "question;answer\na;12\nb;1.250\n"
	if _, err := Load(Spec{Test: writeFile(t, "a.csv", grouped), Verifier: "number"}); err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("got %v", err)
	}
	mustLoad(t, Spec{Test: writeFile(t, "b.csv", grouped+"c;0.5\n"), Verifier: "number"})
}

func TestASmallPipeIsScoredWhole(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if _, err := writer.WriteString("text,label\na,good\nb,bad\nc,good\n"); errors.Join(err, writer.Close()) != nil {
		t.Fatal("the pipe cannot be filled")
	}
	got, err := LoadForScoring(Spec{Data: fmt.Sprint("/dev/fd/", reader.Fd())})
	if err != nil || len(got.Test) != 3 || len(got.Train) != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}
