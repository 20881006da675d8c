package eval

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/lmtest"
	"tipster/internal/property"
	"tipster/task"
)

func race(t *testing.T, e *Evaluator, rivals []string, calls int) Standings {
	t.Helper()
	rules := RaceRules{Finalists: 32, FirstRows: 12, Calls: func() int { return calls - e.Budget.Calls() }}
	standings, err := e.Race(t.Context(), task.Policies(prompts(rivals...)), rules)
	if err != nil {
		t.Fatal(err)
	}
	return standings
}

func TestRaceFindsThePlantedBest(t *testing.T) {
	const trials = 40
	for name, best := range map[string]int{"a rival": 9, "the base prompt": -1} {
		found := 0
		for trial := range trials {
			var rivals []string
			for i := range 40 {
				rivals = append(rivals, fmt.Sprint("tip ", trial, " ", i))
			}
			base := fmt.Sprint("base ", trial)
			planted := base
			if best >= 0 {
				planted = rivals[best]
			}
			e, _ := setUp(t, 500, 0.6, map[string]float64{planted: 0.85})
			e.Task.BasePrompt = base
			if race(t, e, rivals, 900).Winner.Policy.(task.Prompt).Instruction == planted {
				found++
			}
		}
		if found < trials*9/10 {
			t.Errorf("%s won %d of %d races", name, found, trials)
		}
	}
}

func TestTiesGoToTheBaseAndThenToTheEarlierRival(t *testing.T) {
	e, _ := setUp(t, 200, 1, nil)
	if standings := race(t, e, lmtest.Tips(9), 900); standings.Winner != standings.Base {
		t.Errorf("%v won a tie with the base prompt", standings.Winner.Policy)
	}
	e, _ = setUp(t, 500, 1, map[string]float64{lmtest.BasePrompt: 0, "Tip 0": 0})
	standings := race(t, e, lmtest.Tips(9), 900)
	if standings.Winner.Policy.(task.Prompt).Instruction != "Tip 1" {
		t.Errorf("%v won, want Tip 1", standings.Winner.Policy)
	}
	if standings.Base.Sheet.Rows() >= standings.Winner.Sheet.Rows() {
		t.Error("a base prompt that was beaten beyond doubt ran to the end")
	}
}

func TestRaceKeepsToItsCalls(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		e, _ := setUp(t, rapid.IntRange(1, 300).Draw(r, "rows"), 0.5, nil)
		calls := rapid.IntRange(2, 1200).Draw(r, "calls")
		standings := race(t, e, lmtest.Tips(rapid.IntRange(1, 50).Draw(r, "rivals")), calls)
		if e.Budget.Calls() > calls || standings.Winner.Sheet.Rows() == 0 {
			r.Fatalf("spent %d of %d calls, and the winner ran on %d rows", e.Budget.Calls(), calls, standings.Winner.Sheet.Rows())
		}
	})
}

func TestARivalMustMakeUpItsLagAndStillBeatTheBase(t *testing.T) {
	for name, c := range map[string]struct {
		base, favourite, other int // rows right, of 20
		lag                    float64
		winner                 string
	}{
		"a lead within the lag":   {5, 12, 14, 3, "Tip 0"},
		"a lead of just the lag":  {5, 11, 14, 3, "Tip 0"},
		"a lead past the lag":     {5, 10, 14, 3, "Tip 1"},
		"the favourite only ties": {12, 12, 13, 3, "Tip 1"},
		"neither beats the base":  {13, 12, 13, 3, lmtest.BasePrompt},
	} {
		e, student := setUp(t, 20, 0, nil)
		right := map[string]int{lmtest.BasePrompt: c.base, "Tip 0": c.favourite, "Tip 1": c.other}
		student.Skill = func(prompt, input string) float64 {
			if slices.ContainsFunc(e.Task.Validation[:right[prompt]], func(row task.Example) bool { return row.Input == input }) {
				return 1
			}
			return 0
		}
		rules := RaceRules{Finalists: 2, Calls: func() int { return 60 }, Lags: []float64{0, c.lag}}
		standings, err := e.Race(t.Context(), task.Policies(prompts(lmtest.Tips(2)...)), rules)
		if err != nil || standings.Winner.Policy.(task.Prompt).Instruction != c.winner {
			t.Errorf("%s: %v won, want %s; %v", name, standings.Winner.Policy, c.winner, err)
		}
	}
}

func TestWhateverTheLagsTheBaseIsKeptOnlyIfNoRivalThatRanAsFarBeatsIt(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		tips, skills := lmtest.Tips(rapid.IntRange(1, 6).Draw(r, "rivals")), map[string]float64{}
		e, student := setUp(t, 120, 0, nil)
		rules := RaceRules{Finalists: 6, Calls: func() int { return 420 - e.Budget.Calls() }}
		for _, tip := range tips {
			skills[tip] = float64(rapid.IntRange(3, 9).Draw(r, "skill")) / 10
			rules.Lags = append(rules.Lags, float64(rapid.IntRange(0, 30).Draw(r, "lag")))
		}
		student.Skill = lmtest.Skills(0.5, skills)
		s, err := e.Race(t.Context(), task.Policies(prompts(tips...)), rules)
		if err != nil {
			r.Fatal(err)
		}
		beatsBase := func(rival *Entrant) bool {
			return rival.Sheet.Rows() == s.Base.Sheet.Rows() && rival.Score > s.Base.Score
		}
		if s.Winner == s.Base && slices.ContainsFunc(s.Rivals, beatsBase) {
			r.Error("the base prompt was beaten and kept")
		}
		if s.Winner != s.Base && s.Winner.Sheet.Rows() == s.Base.Sheet.Rows() && !beatsBase(s.Winner) {
			r.Errorf("%v won with %v against %v", s.Winner.Policy, s.Winner.Score, s.Base.Score)
		}
	})
}
