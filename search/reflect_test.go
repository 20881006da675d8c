package search

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"tipster/internal/lmtest"
	"tipster/method"
	"tipster/pareto"
	"tipster/policy"
	"tipster/task"
)

func scoring(rewards ...float64) *member {
	m := &member{scores: 1}
	for id, reward := range rewards {
		m.cells = append(m.cells, pareto.Cell{ID: id, Value: reward})
	}
	return m
}

func TestTheRulesOfAcceptanceDiffer(t *testing.T) {
	parent, rival := scoring(1, 0, 0, 0), scoring(0, 0, 1, 1)
	for _, test := range []struct {
		child *member
		want  string
	}{
		{scoring(1, 1, 0, 0), "race frontier parent"},
		{scoring(1, 0, 0, 0), "frontier parent"},
		{scoring(0, 1, 1, 0), "race frontier"},
		{scoring(0, 1, 0, 0), "frontier"},
		{scoring(0, 0, 1, 0), ""},
	} {
		var got []string
		for _, rule := range []string{"race", "frontier", "parent"} {
			r := reflection{&population{mutator: &mutator{Env: &method.Env{}}}, []*member{parent, rival}}
			if r.Accept = rule; r.passes(test.child, parent) {
				got = append(got, rule)
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%v passes %q, want %q", test.child.cells, got, test.want)
		}
	}
}

func TestParentsAreDrawnEvenlyOrByTheCellsTheyLead(t *testing.T) {
	frontier := []*member{scoring(1, 1, 1, 0), scoring(0, 0, 0, 1, 1, 1)}
	for choice, want := range map[string]float64{"uniform": 0.5, "leads": 0.75} {
		r, share := newTrial(t, Reflect, fmt.Sprintf("parent_choice = %q", choice)), 0.0
		r.run(0)
		for range 4000 {
			if r.search.(*reflection).drawParent(frontier) == frontier[0] {
				share += 1.0 / 4000
			}
		}
		if math.Abs(share-want) > 0.03 {
			t.Errorf("%s: %.3f, want %v", choice, share, want)
		}
	}
}

func TestThePaperPresetEndsAtSixtyAcceptedMutations(t *testing.T) {
	for _, m := range []method.Method{Reflect, Routed} {
		r := newTrial(t, m, m.Paper...)
		r.mutator.reply = func(n int, _ string) string { return fmt.Sprintf("<prompt>Tip %d</prompt>", n/2) } // half are repeats
		err := r.try(600)
		if accepted := strings.Count(r.events.String(), `"accepted":1`); !errors.Is(err, method.ErrDone) || accepted != 60 {
			t.Errorf("%v after %d steps, of which %d accepted", err, r.steps, accepted)
		}
	}
}

func TestDemonstrationsKeepToShotsAndAreNeverScored(t *testing.T) {
	for _, shots := range []int{0, 1, 5} {
		r := newTrial(t, Reflect, fmt.Sprint("shots = ", shots))
		r.task.Train, r.student.Skill = r.task.Train[:30], longerIsBetter
		most := 0
		for _, prompt := range r.run(20) {
			most = max(most, len(prompt.Demonstrations))
		}
		if most != shots {
			t.Errorf("with shots = %d, a prompt has %d", shots, most)
		}
		for _, batch := range r.student.Batches {
			for _, call := range batch {
				if strings.Contains(call.Instruction, call.Input) {
					t.Fatalf("%q was scored on a row that it shows", call.Instruction)
				}
			}
		}
	}
}

func TestTheMutatorReadsTheStudentsWrongReplies(t *testing.T) {
	r := newTrial(t, Reflect)
	r.student.Skill = func(_, input string) float64 { return float64(strings.Count(input, "yes")) }
	r.run(1)
	_, card, _ := strings.Cut(r.mutator.questions[0], "Now do this one.")
	if strings.Count(card, " no\nWrong reply: yes\nRight reply: no\n") != r.RowsShown || own(card) != lmtest.BasePrompt {
		t.Error(card)
	}
}

func TestRoutedFindsAPromptForEachGroup(t *testing.T) {
	r := newTrial(t, Routed, `shots = 0`)
	for i := range r.task.Train {
		row := &r.task.Train[i]
		row.Group = []string{"big", "big", "small"}[i%3]
		row.Input = row.Group + " " + row.Input
	}
	r.mutator.reply = func(n int, _ string) string { return []string{"For big", "For small", "For none"}[n%3] }
	r.student.Skill = func(prompt, input string) float64 {
		return 0.3 + 0.6*float64(strings.Count(prompt, strings.Fields(input)[0]))
	}
	r.run(4)
	router := r.search.Candidates()[0].Policy.(*policy.Router)
	got, _ := router.Prompts(t.Context(), []task.Example{{Group: "big"}, {Group: "small"}, {Group: "new"}})
	if got[0].Instruction != "For big" || got[1].Instruction != "For small" || got[2].Instruction != "For big" {
		t.Error(router)
	}
	if parts := r.search.(method.Composite).Parts(); len(parts) != 2 || parts[1].ID() != got[1].ID() {
		t.Errorf("the parts are %v", parts)
	}
}

func TestRoutedRefusesToRouteByTheAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		group   func(row int, target string) string
		refused bool
	}{
		"the label":      {func(_ int, target string) string { return target }, true},
		"a finer class":  {func(row int, target string) string { return fmt.Sprint(target, row%6) }, true},
		"something else": {func(row int, _ string) string { return fmt.Sprint(row % 3) }, false},
		"none":           {func(int, string) string { return "" }, false},
	} {
		given := lmtest.Task(t, 60, 0, 0)
		for row, e := range given.Train {
			given.Train[row].Group = c.group(row, e.Target)
		}
		if err := Routed.Check(method.Defaults(), given); (err != nil) != c.refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}
