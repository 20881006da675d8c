package verifier

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestNumberAndExact(t *testing.T) {
	for _, c := range []struct{ verifier, target, reply, feedback string }{
		{"number", "29", "$29.00", "Correct"},
		{"number", "72", "72, in total", "Correct"},
		{"number", "-3", "#### -3", "Correct"},
		{"number", "70000", "70,000", "Correct"},
		{"number", "73", "**73**", "Correct"},
		{"number", "840", `\boxed{840}, so \boxed{840}`, "Correct"},
		{"number", "2 and 5 make\n#### 1,000", "1e3", "Correct"},
		{"number", "3/4", "0.75", "Correct"},
		{"number", "1/3", "0.333", "is 0.333, but the right answer is 1/3"},
		{"number", "9007199254740993", "9007199254740992", "last number"},
		{"number", "3", "-3", "is -3"},
		{"number", "18", "18 eggs in 2 days", "is 2"},
		{"number", "5", "5 or " + strings.Repeat("9", 5000), "is 999"},
		{"number", "18", "eighteen", "no number"},
		{"number-anywhere", "#### 18", "18.0 eggs in 2 days", "Correct"},
		{"number-anywhere", "18", "180, 1.8, 18.5, 18,000 or -18", "nowhere"},
		{"exact", "Paris", " Paris\n", "Correct"},
		{"exact", "café\r\nau lait", "cafe\u0301\nau lait", "Correct"},
		{"exact", "Paris", "paris", "letter case"},
		{"exact", "Paris", "Paris.", "nothing else"},
		{"exact", "Paris", "Lyon", `must be exactly "Paris"`},
		{"exact", "9 * 2 = 18\n#### 18", "18", "Correct"},
		{"exact", "#### 2,125", "2125", "Correct"},
		{"exact", "#### 2,125", "2,125", "Correct"},
		{"exact", "#### 18", "It is 18", `"18" and nothing else`},
		{"exact", "#### Part 2", "2", "must be exactly"},
	} {
		got := mustVerify(t, mustNew(t, c.verifier), Case{Target: c.target}, c.reply)
		if (got.Score == 1) != (c.feedback == "Correct") || !strings.Contains(got.Feedback, c.feedback) ||
			got.WellFormed != (c.verifier != "exact" && c.feedback != "no number") {
			t.Errorf("%s, %.40q for %q: got %+v; want feedback with %q", c.verifier, c.reply, c.target, got, c.feedback)
		}
	}
}

func TestNumberRefusesATargetThatItWouldMisread(t *testing.T) {
	for _, target := range []string{"3,5", "1 000", "$12\u202f500.50", "1.000,50", "#### 1,00,000", "1'000", "12:30", "2020-12-25", "12/25/2020", "2^10"} {
		if err := CheckCase(number{}, Case{Target: target}); err == nil {
			t.Errorf("%q was taken", target)
		}
	}
}

func TestNumberGivesEveryPublishedGSM8KFlag(t *testing.T) {
	type solution struct {
		Correct bool   `json:"is_correct"`
		Text    string `json:"solution"`
	}
	rows, checked := publicRows[map[string]json.RawMessage](t, "gsm8k/solutions.jsonl"), 0
	for i, row := range rows {
		var c Case
		if err := json.Unmarshal(row["ground_truth"], &c.Target); err != nil {
			t.Fatal(err)
		}
		for model, cell := range row {
			var s solution
			if json.Unmarshal(cell, &s) != nil {
				continue // the question or the truth
			}
			if got := mustVerify(t, number{}, c, s.Text); (got.Score == 1) != s.Correct {
				t.Errorf("row %d, %s: got %+v; published %v", i+1, model, got, s.Correct)
			}
			checked++
		}
	}
	if checked != 4*len(rows) {
		t.Errorf("checked %d solutions in %d rows", checked, len(rows))
	}
}

func TestEveryGSM8KAnswerMatchesItself(t *testing.T) {
	for i, row := range publicRows[struct{ Answer string }](t, "gsm8k/test.jsonl") {
		final, _ := finalAnswer(row.Answer)
		for _, v := range []Verifier{exact{}, number{}, number{anywhere: true}} {
			if got := mustVerify(t, v, Case{Target: row.Answer}, final); got.Score != 1 {
				t.Errorf("row %d, %T: got %+v", i+1, v, got)
			}
		}
	}
}
