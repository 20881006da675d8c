package eval

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"tipster/task"
	"tipster/verifier"
)

// world draws an example, and the outcomes on it of a base prompt and of its rival.
type world func(*rand.Rand) (c verifier.Case, base, rival []Outcome)

func (w world) sheets(random *rand.Rand, rows int) (base, rival Sheet) {
	for x := range rows {
		c, b, r := w(random)
		base.Examples = append(base.Examples, task.Example{Case: c, ID: uint64(x)})
		base.Outcomes, rival.Outcomes = append(base.Outcomes, b), append(rival.Outcomes, r)
	}
	rival.Examples = base.Examples
	return base, rival
}

func scored(score float64) Outcome { return Outcome{Result: verifier.Result{Score: score}} }

func hit(luck, chance float64) Outcome {
	if luck < chance {
		return scored(1)
	}
	return scored(0)
}

// problems have chances of being solved that follow Beta(a, b). The rival's log-odds are a little
// higher on the whole, and it shares half of the base prompt's luck.
func problems(a, b float64, samples int) world {
	return func(random *rand.Rand) (_ verifier.Case, base, rival []Outcome) {
		p := distuv.Beta{Alpha: a, Beta: b, Src: random}.Rand()
		odds := math.Exp(0.3 + 0.5*random.NormFloat64())
		for range samples {
			luck := random.Float64()
			base = append(base, hit(luck, p))
			if random.IntN(2) == 0 {
				luck = random.Float64()
			}
			rival = append(rival, hit(luck, p*odds/(p*odds+1-p)))
		}
		return verifier.Case{}, base, rival
	}
}

// summaries score about 0.35 with an SD of 0.15. The rival writes the same one a share of the time.
func summaries(spread, same float64) world {
	return func(random *rand.Rand) (_ verifier.Case, base, rival []Outcome) {
		score, change := distuv.Beta{Alpha: 3.2, Beta: 5.9, Src: random}.Rand(), 0.02+spread*random.NormFloat64()
		if random.Float64() < same {
			change = 0
		}
		return verifier.Case{}, []Outcome{scored(score)}, []Outcome{scored(min(1, max(0, score+change)))}
	}
}

func build(t testing.TB, name, metricName string, labels ...string) (verifier.Verifier, verifier.Metric) {
	t.Helper()
	v, err := verifier.New(name, verifier.Options{Labels: labels})
	if err != nil {
		t.Fatal(err)
	}
	metric, err := verifier.FindMetric(v, metricName)
	if err != nil {
		t.Fatal(err)
	}
	return v, metric
}

func judged(v verifier.Verifier, c verifier.Case, output string) []Outcome {
	result, err := v.Verify(c, output)
	if err != nil {
		panic(err)
	}
	return []Outcome{{Result: result}}
}

// classes draws each target from pool, so that a label's repeats there set its share.
func classes(v verifier.Verifier, pool ...string) world {
	return func(random *rand.Rand) (c verifier.Case, base, rival []Outcome) {
		c.Target = pool[random.IntN(len(pool))]
		reply := func(skill float64) []Outcome {
			if random.Float64() < skill {
				return judged(v, c, c.Target)
			}
			return judged(v, c, pool[random.IntN(len(pool))])
		}
		if base = reply(0.6); random.IntN(2) == 0 {
			return c, base, base
		}
		return c, base, reply(0.75)
	}
}

// simplifications come from a stock of judged sentences, as SARI is slow beside the rest.
func simplifications(v verifier.Verifier) world {
	random, words := rand.New(rand.NewPCG(3, 4)), strings.Fields("a b c d e f g h i j k l m n o p q r s t u v w x y z")
	var bases, rivals [][]Outcome
	for range 2000 {
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		input := words[:6+random.IntN(14)]
		edit := func(keep float64) string {
			var kept []string
			for i, word := range input {
				if random.Float64() < keep {
					kept = append(kept, word)
				} else if random.IntN(2) == 0 {
					kept = append(kept, word+words[i%2])
				}
			}
			return strings.Join(kept, " ")
		}
		c := verifier.Case{Input: strings.Join(input, " "), References: []string{edit(0.7), edit(0.7), edit(0.7)}}
		c.Target = c.References[0]
		bases, rivals = append(bases, judged(v, c, edit(0.9))), append(rivals, judged(v, c, edit(0.75)))
	}
	return func(random *rand.Rand) (_ verifier.Case, base, rival []Outcome) {
		i := random.IntN(len(bases))
		return verifier.Case{Target: "text"}, bases[i], rivals[i]
	}
}

func TestSheetIntervalsCoverTheTruth(t *testing.T) {
	mean := verifier.Metric{Each: func(r verifier.Result) float64 { return r.Score }}
	label, macroF1 := build(t, "label", "macro-f1", "red", "green", "blue")
	_, balanced := build(t, "label", "balanced-accuracy", "red", "green", "blue")
	sari, corpus := build(t, "sari", "sari")
	even, uneven := classes(label, "red", "green", "blue"), classes(label, strings.Fields("red red red red red red red green green blue")...)
	for _, c := range []struct {
		name         string
		world        world
		metric       verifier.Metric
		rows, trials int
	}{
		{"50x16, mostly near 0 or 1", problems(0.25, 0.25, 16), mean, 50, 1200},
		{"50x16, mostly hard", problems(0.3, 0.9, 16), mean, 50, 1200},
		{"50x16, narrow", problems(7, 13, 16), mean, 50, 1200},
		{"50x16, nearly all too hard", problems(0.5, 9, 16), mean, 50, 1200},
		{"200x1, mostly near 0 or 1", problems(0.25, 0.25, 1), mean, 200, 1200},
		{"200x1, narrow", problems(7, 13, 1), mean, 200, 1200},
		{"50 summaries", summaries(0.05, 0), mean, 50, 1200},
		{"200 summaries, many the same", summaries(0.08, 0.6), mean, 200, 1200},
		{"macro-f1 of 50", even, macroF1, 50, 400},
		{"macro-f1 of 200, uneven", uneven, macroF1, 200, 400},
		{"balanced accuracy of 100, uneven", uneven, balanced, 100, 400},
		{"corpus SARI of 50", simplifications(sari), corpus, 50, 400},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		base, rival := c.world.sheets(random, 40_000)
		score, gain := rival.Value(c.metric), rival.Value(c.metric)-base.Value(c.metric)
		var scores, gains float64
		for range c.trials {
			base, rival := c.world.sheets(random, c.rows)
			scores += hitIf(rival.Estimate(c.metric).CI.Contains(score)) / float64(c.trials)
			gains += hitIf(rival.GainOver(base, c.metric).CI.Contains(gain)) / float64(c.trials)
		}
		t.Logf("%s: coverage %.3f of the score and %.3f of the gain", c.name, scores, gains)
		slack := hitIf(c.trials < 1000) * 0.015 // the noise of the few trials that a bootstrap has time for
		if min(scores, gains) < 0.93-slack || max(scores, gains) > 0.98+slack {
			t.Errorf("%s: coverage is outside %.3f to %.3f", c.name, 0.93-slack, 0.98+slack)
		}
	}
}

func hitIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
