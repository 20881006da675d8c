package report

import (
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"tipster/eval"
	"tipster/teach"
)

func TestTheGainInWords(t *testing.T) {
	for name, c := range map[string]struct {
		gain     float64
		interval eval.Interval
		kept     bool
		phrases  []string
	}{
		"better":       {0.25, eval.Interval{0.1, 0.4}, false, []string{"is better than the base", "from 0.500 to 0.750", "+0.100 to +0.400"}},
		"barely":       {0.25, eval.Interval{0.0002, 0.4}, false, []string{"is better than the base", "+0.0002 to +0.400"}},
		"unsure":       {0.25, eval.Interval{-0.1, 0.4}, false, []string{"does not show", "includes zero", "!is better than the base"}},
		"ends at zero": {0.25, eval.Interval{0, 0.4}, false, []string{"does not show", "!is better than the base"}},
		"worse":        {-0.25, eval.Interval{-0.4, -0.1}, false, []string{"is worse than", "Keep the base prompt"}},
		"kept":         {0, eval.Interval{}, true, []string{"is kept, so there is no gain", "!Learned prompt", "!learned prompt is"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.result.Gain, s.result.GainCI, s.result.BaseKept = c.gain, c.interval, c.kept
			build(t, s.write()).says(c.phrases...)
		})
	}
}

func TestResultsByRow(t *testing.T) {
	const byLabel = "no base prompt 0.5, no learned prompt 0.5, yes base prompt 0.5, yes learned prompt 1"
	for name, change := range map[string]func(*scene){
		"as logged": func(*scene) {},
		"some logged for the curve": func(s *scene) {
			s.rollouts["curve"], s.rollouts["test"] = s.rollouts["test"][:6], s.rollouts["test"][6:]
		},
		"logged twice, and an earlier choice": func(s *scene) {
			last := s.rollouts["test"]
			s.rollouts["test"] = nil
			s.answer("curve", "base", "no", "no", "no", "no")
			s.answer("test", "won", "no", "no", "no", "no")
			s.rollouts["test"] = append(s.rollouts["test"], last...)
			s.answer("test", "earlier", "no", "no", "no", "no")
		},
		"a prompt for each row": func(s *scene) {
			s.result.Policy, s.rollouts["test"] = "router", s.rollouts["test"][:4]
			s.answer("test", "a", "yes", "yes", "yes", "no")
			s.answer("test", "b", "no", "no", "no", "yes")
			s.events = append(s.events, object{"event": "tested", "prompts": []string{"b", "b", "a", "a"}}, object{"event": "resumed"}, object{"event": "tested", "prompts": []string{"a", "a", "b", "b"}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			change(s)
			b := build(t, s.write()).says("higher than the base prompt on 2 of 4", "lower than the base prompt on 1 of 4", "input 1", "input 3", "!input 0", "!input 4", "!Results by row")
			same(t, b.column("by-label", 0, 1, 2), byLabel)
			same(t, b.column("gain-by-label", 0, 2), "no 0, yes 0.5")
		})
	}
}

func TestRowsThatCannotBeRebuiltAreLeftOut(t *testing.T) {
	s := newScene(t)
	s.result.Policy = "router"
	build(t, s.write()).says("does not record which prompt", "!Examples fixed", "!Results by label", "no one text to copy", "!>Copy<")

	s = newScene(t)
	s.rollouts["test"] = s.rollouts["test"][1:]
	build(t, s.write()).says("leave out 1 of the 4 test rows", "on 2 of 3")
}

func TestOneInputWithTwoTargetsIsJudgedForEach(t *testing.T) {
	s := newScene(t)
	s.manifest["labels"] = []string{"1=yes", "2=no"}
	s.rows[2]["id"] = "1" // which wants yes, and gets no and then yes
	same(t, build(t, s.write()).column("gain-by-label", 0, 2), "no -1, yes 0.5")

	marker := filepath.Join(t.TempDir(), "ran")
	s.manifest["verifier"] = "exec:touch " + marker
	build(t, s.write()).says("leave out 2 of the 4")
	if ran, _ := filepath.Glob(marker); ran != nil {
		t.Error("the report ran the run's program")
	}
}

func TestGroups(t *testing.T) {
	s := newScene(t)
	for i, row := range s.rows {
		row["group"] = []string{"a", "b", "b", "b", "c"}[i]
	}
	same(t, build(t, s.write()).column("gain-by-group", 0, 5), "b 3, a 1")
}

func TestCurves(t *testing.T) {
	s := newScene(t)
	s.events = append(s.events, step(3, 9), step(4, 9), object{"event": "resumed"}, step(3, "NaN"), object{"event": "phase", "phase": "done"}, step(4, 0.5),
		object{"event": "curve", "step": 2, "score": 0.5, "sd": 0.25})
	b := build(t, s.write()).says("Left out as not finite: 1 value", "!Entropy", "!pass@k", "!Notes", "!Pareto", "!NaN")
	same(t, b.column("reward", 1, 2), "1 -2, 2 -1, 4 0.5")
	same(t, b.column("test-curve", 2), "0.75, 0.25, 0.5")

	s.events = nil
	for n := range 3000 {
		s.events = append(s.events, step(n+1, n))
	}
	rows := build(t, s.write()).says("mean of up to 10 values").table("reward")
	same(t, fmt.Sprint(len(rows), rows[0][1:]), "300 [5.5 4.5]")
}

func TestFrontierAndLineage(t *testing.T) {
	s := newScene(t)
	s.prompts[1]["parent"] = "mid"
	s.prompts = append(s.prompts, prompt("mid", "base", "Middle words, and more of them.", nil), prompt("odd", "base", "Odd.", nil))
	for id, scores := range map[string][]float64{"base": {0, 0, 0}, "mid": {1, 0, 0}, "won": {1, 1, 0}, "odd": {0, 0, 1}, "rejected": {1, 1, 1}} {
		for row, score := range scores {
			exact := call(id, row, score)
			exact["exact"] = true
			s.rollouts["train"] = append(s.rollouts["train"], exact, call(id, row, 1))
		}
	}
	b := build(t, s.write()).says("Of 4 scored prompts, the frontier has 2", "reached in 2 changes", "instruction rewritten")
	same(t, b.column("frontier", 0, 3), "best for its length odd, best for its length won, dominated base, dominated mid, frontier won, frontier odd, base base, chosen won")
	same(t, b.column("lineage", 0, 3, 4), "others odd base, the leader's ancestors base , the leader's ancestors mid base, leader won mid")

	s.prompts[0]["parent"] = "won" // a circle must end
	build(t, s.write()).says("reached in 2 changes")
}

func TestAnUnfinishedRun(t *testing.T) {
	s := newScene(t)
	s.result = nil
	b := build(t, s.write()).says("This run is unfinished", "2 steps and 20 student calls", "still in the phase train", "Prompt so far", "Learned words.", "Reward", "!Gain", "!Examples fixed")
	same(t, len(b.Unfinished), 1)
	s.events = append(s.events, object{"event": "stopped", "error": "the disk is full"})
	build(t, s.write()).says("the disk is full")

	bare := &scene{t: t, dir: t.TempDir()}
	bare.put("run.toml", []byte("format = 1"))
	build(t, bare.dir).says("This run is unfinished", "!Prompt so far")
}

func TestEveryMethodsRowsAddUpToItsResult(t *testing.T) {
	for _, method := range teach.Methods() {
		t.Run(method, func(t *testing.T) {
			choices := []string{"method=" + method, "test_every=3"}
			if method == "fixed" {
				choices = []string{"method=fixed", "prompt=Given."}
			}
			dir, result := taught(t, choices...)
			sums := map[string]float64{}
			for _, row := range build(t, dir).says("!Results by row").table("by-label") {
				sums[row[1]] += parsed(t, row[2]) * parsed(t, row[5]) / float64(result.N)
			}
			if result.BaseKept {
				sums[learnedKey.name] = sums[baseKey.name]
			}
			if math.Abs(sums[baseKey.name]-result.Base.Score)+math.Abs(sums[learnedKey.name]-result.Learned.Score) > 1e-9 {
				t.Errorf("the labels add up to %v, and the result is %v and %v", sums, result.Base.Score, result.Learned.Score)
			}
		})
	}
}

func TestATeachersRunHasEveryCurve(t *testing.T) {
	dir, result := taught(t, "method=freeform", "test_samples=4", "test_every=1")
	b := build(t, dir).says("the mean of several replies")
	for _, name := range []string{"training-score", "kl", "entropy", "length", "test-curve"} {
		same(t, b.column(name, 1), "1, 2, 3")
	}
	same(t, parsed(t, b.table("pass-at-k")[7][2]), result.Learned.PassAt[4])
}

func TestStoredFormats(t *testing.T) {
	build(t, "../teach/testdata/format1").says("is better than", "Tip 17", "on 6 of 6 test rows", "KL from")
	build(t, "../teach/testdata").says("runs compared", "format1")
}
