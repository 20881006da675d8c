package search

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tipster/eval"
	"tipster/internal/lmtest"
	"tipster/method"
	"tipster/task"
)

func TestWhenAllIsRightTheBasePromptLeads(t *testing.T) {
	eachMethod(t, func(t *testing.T, r *trial) {
		r.student.Skill = lmtest.Skills(1, nil)
		r.set(`exact_reward = false`).run(4)
		r.wantNote("no failure to learn from")
		if c := r.search.Candidates(); len(c) > 0 && slices.ContainsFunc(c, func(other eval.Candidate) bool { return other.Evidence > c[0].Evidence }) {
			t.Errorf("a prompt outranks the base prompt: %+v", c)
		}
	})
}

func TestWhenNothingIsRightTheSearchCarriesOn(t *testing.T) {
	eachMethod(t, func(t *testing.T, r *trial) {
		r.student.Skill = func(prompt, _ string) float64 { return float64(strings.Count(prompt, "Late")) }
		r.mutator.reply = func(n int, _ string) string {
			if r.steps >= 3 {
				return fmt.Sprint("Late ", n)
			}
			return fmt.Sprint("Early ", n)
		}
		if got := r.run(6); len(got) == 0 || !strings.HasPrefix(got[0].Instruction, "Late") {
			t.Errorf("got %v", got)
		}
	})
}

func TestABadReplyCostsAnAttemptAndNotTheRun(t *testing.T) {
	for name, reply := range map[string]func(question string) string{
		"cut off":      func(string) string { return "Label it with great" + lmtest.CutOff },
		"empty":        func(string) string { return " \n" },
		"the same":     own,
		"the question": func(question string) string { return question },
		"a card":       func(string) string { return "Instruction: Do it well." },
		"half a list":  func(string) string { return "Label it as:\n- yes\n- no" },
		"a loop":       func(string) string { return strings.Repeat("Label it well. ", 8) },
		"a lesson": func(question string) string {
			_, answer, _ := strings.Cut(question, newInstruction)
			return answer
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachMethod(t, func(t *testing.T, r *trial) {
				r.student.Skill = longerIsBetter
				r.mutator.reply = func(_ int, question string) string {
					if r.steps < 3 {
						return reply(question)
					}
					if strings.HasPrefix(question, criticize.ask) {
						return "It is vague."
					}
					return "Label it, and do it well."
				}
				if got := r.run(4); len(got) != 1 || got[0].Instruction != "Label it, and do it well." {
					t.Errorf("got %q", got)
				}
			})
		})
	}
}

func TestASteeredRewriteRunsFromItsOpenerToTheEndOfTheLine(t *testing.T) {
	for base, want := range map[string]string{"Label it.": "Name the label.", "Label it.\nBe brief.": "Name the label.\nBe quick."} {
		r := newTrial(t, APE)
		r.task.BasePrompt, oneWordOpeners = base, []string{"Name the"}
		r.mutator.reply = func(n int, _ string) string { return []string{" label.\nBe quick.\nInstruction: More", ""}[n%2] }
		if got := r.run(1); len(got) != 1 || got[0].Instruction != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnUnsteeredRewriteNeedsBothTags(t *testing.T) {
	for reply, want := range map[string]int{
		"I think. <prompt> Label it very well. </prompt> Done!": 1,
		"Label it very well.":                         0,
		"Label it very well.</prompt>":                0,
		"<prompt>Label it very well.":                 0,
		"<prompt>Label it very well" + lmtest.CutOff:  0,
		"I put it between <prompt> and </prompt> ...": 0,
	} {
		eachMethod(t, func(t *testing.T, r *trial) {
			r.student.Skill = longerIsBetter
			r.mutator.reply = func(_ int, question string) string {
				if strings.Contains(question, "<fault>") {
					return "<fault>It is vague.</fault>"
				}
				return reply
			}
			if got := r.set(`steer = false`).run(2); len(got) != want || want == 1 && got[0].Instruction != "Label it very well." {
				t.Errorf("%q gave %q", reply, got)
			}
		})
	}
}

func TestLongFailuresAreTrimmedToTheMutatorsContext(t *testing.T) {
	eachMethod(t, func(t *testing.T, r *trial) {
		for i, row := range r.task.Train {
			r.task.Train[i].Input = strings.Repeat("word ", 2000) + row.Input
		}
		r.student.Skill, r.mutator.context = longerIsBetter, 700
		r.mutator.reply = func(n int, _ string) string { return fmt.Sprint("A longer instruction, number ", n) }
		if got := r.run(2); len(got) == 0 {
			t.Error("nothing was proposed")
		}
		r.mutator.context = 10
		if err := r.try(1); err == nil || !strings.Contains(err.Error(), "the mutator cannot take") {
			t.Errorf("with no room at all: %v", err)
		}
	})
}

func TestPromptsThatGrowAreHeldToTheCap(t *testing.T) {
	eachMethod(t, func(t *testing.T, r *trial) {
		r.student.Skill = longerIsBetter
		r.mutator.reply = func(n int, question string) string { return fmt.Sprintf("%s a%03d b%03[2]d", own(question), n) }
		longest := 0
		for _, prompt := range r.set(`tip_tokens = 6`).run(20) {
			longest = max(longest, len(strings.Fields(prompt.Instruction)))
		}
		if longest != 6 {
			t.Errorf("the longest prompt has %d tokens", longest)
		}
	})
}

func TestAMutatorThatIsAlwaysCutOffIsNamed(t *testing.T) {
	eachMethod(t, func(_ *testing.T, r *trial) {
		r.mutator.reply = func(int, string) string { return "On and on" + lmtest.CutOff }
		r.run(2)
		r.wantNote("ran past tip_tokens")
	})
}

func TestStepsAreSmallAndKeepToTheirCost(t *testing.T) {
	eachMethod(t, func(t *testing.T, r *trial) {
		r.student.Skill = longerIsBetter
		r.mutator.reply = func(n int, _ string) string { return strings.Repeat("x", 10+n) }
		r.run(10)
		cost := r.method.Cost(r.Settings)
		if cost.Calls > 140 || r.budget.Calls() > 10*cost.Calls || len(r.mutator.questions) > 10*cost.Writes || r.mutator.calls > 30 {
			t.Errorf("10 steps of %+v took %d calls, and %d texts in %d", cost, r.budget.Calls(), len(r.mutator.questions), r.mutator.calls)
		}
		known := map[string]bool{task.Prompt{Instruction: lmtest.BasePrompt}.ID(): true}
		for _, c := range r.search.Candidates() {
			known[c.Policy.ID()] = true
		}
		for _, c := range r.search.Candidates() {
			if c.Step > 0 && (!known[c.Parent] || c.Rows == 0) {
				t.Errorf("%+v has no parent or no rows", c)
			}
		}
	})
}

func TestAStepCutByTheBudgetKeepsWhatItWrote(t *testing.T) {
	for _, m := range []method.Method{Reflect, APE, APO, EvoGA, EvoDE} {
		r := newTrial(t, m)
		r.budget = eval.NewBudget(eval.Limit{Calls: 20}, time.Now)
		r.budget.StopAt(1)
		if err := r.try(1); !errors.Is(err, eval.ErrSpent) || len(r.prompts()) == 0 {
			t.Errorf("got %v and %v", err, r.prompts())
		}
	}
}

func TestEveryMethodRunsOnOneRowWithAGroupOfOne(t *testing.T) {
	eachMethod(t, func(t *testing.T, r *trial) {
		r.task.Train, r.student.Skill = r.task.Train[:1], lmtest.Skills(0, nil)
		if r.set("group_size = 1\nshots = 2").run(4); strings.Contains(r.events.String(), "NaN") {
			t.Error(r.events.String())
		}
	})
}

func TestAPORefusesScoresByDegrees(t *testing.T) {
	for _, name := range []string{"rouge", "sari"} {
		r := newTrial(t, APO)
		r.task.VerifierName = name
		if err := APO.Check(method.Defaults(), r.task); err == nil || !strings.Contains(err.Error(), "right or wrong") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestThePaperPresetEndsTheFirstPopulationWithTheLabelLine(t *testing.T) {
	const line = " Return only label 'yes' or 'no' without any other text."
	r := newTrial(t, EvoGA, EvoGA.Paper...)
	r.mutator.reply = func(n int, _ string) string { return fmt.Sprintf("<prompt>Tip %d</prompt>", n) }
	r.run(2)
	for _, c := range r.search.Candidates() {
		if text := c.Policy.(task.Prompt).Instruction; strings.HasSuffix(text, line) != (c.Step <= 1) || c.Rows != 200 {
			t.Errorf("step %d, %d rows: %q", c.Step, c.Rows, text)
		}
	}
	if got := len(r.search.Candidates()); got != 20 {
		t.Errorf("two generations of 10 gave %d prompts", got)
	}
}

func TestExamplesInARewriteBecomeTurns(t *testing.T) {
	const written = "Label it well. Example: Input: \"fine\" Output: Yes. Text: bad Label: no Input: so-so Output: maybe"
	for shots, want := range [][]task.Turn{nil, {{Input: "fine", Output: "yes"}}, 3: {{Input: "fine", Output: "yes"}, {Input: "bad", Output: "no"}}} {
		if shots == 2 {
			continue
		}
		r := newTrial(t, APE, fmt.Sprint("shots = ", shots))
		r.mutator.reply = func(int, string) string { return written }
		if got := r.run(1); len(got) != 1 || got[0].Instruction != "Label it well." || !slices.Equal(got[0].Demonstrations, want) {
			t.Errorf("with %d shots: %q", shots, got)
		}
	}
}

func TestEvidenceAllowsForEasyRowsAndShortRecords(t *testing.T) {
	scored := func(first, rows int, skill float64) *member {
		m := &member{}
		for row := first; row < first+rows; row++ {
			m.cells.Set(row, skill+float64(row/20)+float64(row%2)) // rows from 20 on are easier
		}
		return m
	}
	anchor, onHard, onEasy, brief, unscored := scored(0, 40, 0), scored(0, 20, 0.2), scored(20, 20, -0.2), scored(0, 2, 0.2), &member{}
	members := []*member{unscored, brief, onEasy, anchor, onHard}
	for range 6 {
		members = append(members, scored(0, 40, -1))
	}
	if rate(members, 40); !(onHard.evidence > anchor.evidence && anchor.evidence > onEasy.evidence && onHard.evidence > brief.evidence) {
		t.Errorf("hard %v, anchor %v, easy %v, brief %v", onHard.evidence, anchor.evidence, onEasy.evidence, brief.evidence)
	}
	if best(members, 99)[len(members)-1] != unscored {
		t.Error("a prompt that was never scored is not last")
	}
}
