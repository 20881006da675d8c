package verifier

import (
	"go/constant"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
)

func tagged(answer string) string { return answerOpen + answer + answerClose }

func TestCountdown(t *testing.T) {
	for _, c := range []struct {
		numbers         []int
		target          string
		reply, feedback string
	}{
		{[]int{8, 3, 8, 3}, "24", tagged("8/(3-8/3)"), "Correct"},
		{[]int{2, 54, 17}, "20", "<think>no</think>" + tagged("\n 54 - 2 * 17\n"), "Correct"},
		{[]int{8, 4, 2}, "1", tagged("8/4/2"), "Correct"},
		{[]int{3, 5}, "2", tagged("-3 + 5"), "Correct"},
		{[]int{1 << 40, 1 << 40, 1 << 50}, "1073741824", tagged("1099511627776*1099511627776/1125899906842624"), "Correct"},
		{[]int{1 << 32, 1 << 32}, "0", tagged("4294967296*4294967296"), "equals 18446744073709551616"},
		{[]int{1, 81, 1, 1}, "81", tagged("81*1"), "each of [1 81 1 1] once"},
		{[]int{1, 2, 2}, "2", tagged("1*1*2"), "uses [1 1 2]"},
		{[]int{7, 2}, "3", tagged("7/2"), "equals 7/2, not 3"},
		{[]int{3, 2, 1}, "9", tagged("3**2*1"), "'*' is out of place"},
		{[]int{7, 2, 1}, "3", tagged("7//2*1"), "'/' is out of place"},
		{[]int{1, 5, 2}, "3", tagged("1.5*2"), "'.' is out of place"},
		{[]int{99, 99, 99}, "1", tagged("99**99**99"), "'*' is out of place"},
		{[]int{5, 3, 3}, "0", tagged("5/(3-3)"), "divides by zero"},
		{[]int{1, 2}, "3", tagged("1+2 = 3"), "'=' is out of place"},
		{[]int{1, 2}, "12", tagged("1 2"), "'2' is out of place"},
		{[]int{1, 2}, "2", tagged("1(2)"), "'(' is out of place"},
		{[]int{1, 2}, "3", tagged("(1+2"), "ends too soon"},
		{[]int{1, 2}, "3", tagged(""), "ends too soon"},
		{[]int{1, 2}, "3", "1+2", "no complete"},
		{[]int{1, 2}, "3", "<answer>1+2", "no complete"},
		{[]int{1, 2}, "3", tagged("1*2") + tagged("1+2"), "Correct"},
		{[]int{1, 2}, "3", tagged("1+2") + tagged("1*2"), "equals 2"},
		{[]int{1, 2}, "3", tagged("1+2") + "<answer>1*2", "Correct"},
		{[]int{1, 2}, "3", "in <answer> tags: " + tagged("1+2") + " </answer>", "Correct"},
		{[]int{1}, "1", tagged(strings.Repeat("(", 200) + "1" + strings.Repeat(")", 200)), "too deeply"},
		{[]int{1}, "1", tagged(strings.Repeat("-", 200) + "1"), "too deeply"},
		{[]int{1}, "1", tagged(strings.Repeat("(", 1<<20)), "too long"},
		{[]int{1}, "1", tagged(strings.Repeat("9", 500)), "too large"},
	} {
		got, err := countdown{}.Verify(Case{Numbers: c.numbers, Target: c.target}, c.reply)
		if err != nil || (got.Score == 1) != (c.feedback == "Correct") || !strings.Contains(got.Feedback, c.feedback) {
			t.Errorf("%.60q: got %+v, %v; want feedback with %q", c.reply, got, err, c.feedback)
		}
	}
}

func TestCountdownRefusesABrokenCase(t *testing.T) {
	for _, c := range []Case{{Target: "x", Numbers: []int{1}}, {Target: "1"}} {
		if _, err := (countdown{}).Verify(c, tagged("1")); err == nil {
			t.Errorf("%+v was scored", c)
		}
	}
}

func TestCountdownSettlesAtTheFirstClosingTag(t *testing.T) {
	reply := "<think>1+2</think>" + tagged("1+2")
	for end := range len(reply) + 1 {
		if got := (countdown{}).Settled(reply[:end]); got != (end == len(reply)) {
			t.Errorf("Settled(%q) = %v", reply[:end], got)
		}
	}
}

type scoredProblem struct {
	Nums     []int
	Target   int
	Response []string
	Scores   []float64
}

func (p scoredProblem) asCase() Case { return Case{Numbers: p.Nums, Target: strconv.Itoa(p.Target)} }

func publishedOutputs(t testing.TB, model string) []scoredProblem {
	t.Helper()
	return publicRows[scoredProblem](t, "countdown/"+model+"-outputs.jsonl")
}

func TestCountdownGivesThePublishedScores(t *testing.T) {
	v := mustBuild(t, "countdown", Options{PartialCredit: 0.1})
	for model, published := range map[string][2]float64{"rloo": {0.535, 0.72}, "sft": {0.3325, 0.74}} {
		var correct, replies, solved float64
		problems := publishedOutputs(t, model)
		for _, p := range problems {
			before := correct
			for i, reply := range p.Response {
				got := mustVerify(t, v, p.asCase(), reply)
				if got.Score != p.Scores[i] || got.WellFormed != (p.Scores[i] > 0) {
					t.Errorf("%s, %v, sample %d: got %+v; published %v", model, p.Nums, i, got, p.Scores[i])
				}
				correct += accuracy.Each(got)
				replies++
			}
			solved += min(correct-before, 1)
		}
		if got := [2]float64{correct / replies, solved / float64(len(problems))}; got != published {
			t.Errorf("%s: pass@1 and pass@16 are %v, published %v", model, got, published)
		}
	}
}

func TestCountdownOptions(t *testing.T) {
	v := mustBuild(t, "countdown", Options{PartialCredit: 0.1, LastAnswer: true})
	for reply, want := range map[string]float64{
		tagged("1+2"): 1, tagged("1*2"): 0.1, tagged("1+2 = 3"): 0.1, "1+2": 0, tagged(strings.Repeat("(", 500)): 0,
	} {
		if got := mustVerify(t, v, Case{Numbers: []int{1, 2}, Target: "3"}, reply); got.Score != want || v.Settled(reply) {
			t.Errorf("%.40q: got %+v, settled %v; want %v", reply, got, v.Settled(reply), want)
		}
	}
	if with, without := Metrics(v)[0].Name, Metrics(countdown{})[0].Name; with != "mean" || without != "accuracy" {
		t.Errorf("the default metric is %s with partial credit and %s without", with, without)
	}
	for _, credit := range []float64{-0.1, 1, math.NaN()} {
		if _, err := New("countdown", Options{PartialCredit: credit}); err == nil {
			t.Errorf("a partial credit of %v was taken", credit)
		}
	}
}

func TestCountdownAgreesWithGo(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := drawExpression(t, 3)
		var c Case
		for _, digits := range regexp.MustCompile(`\d+`).FindAllString(text, -1) {
			number, _ := strconv.Atoi(digits)
			c.Numbers = append(c.Numbers, number)
		}
		c.Numbers = rapid.Permutation(c.Numbers).Draw(t, "order")
		value := goValue(text)
		near, _ := constant.Float64Val(value)
		target := int(max(min(near, 1e15), -1e15)) + rapid.IntRange(0, 1).Draw(t, "off")
		c.Target = strconv.Itoa(target)
		if got := mustVerify(t, countdown{}, c, tagged(text)); (got.Score == 1) != (value.ExactString() == c.Target) {
			t.Fatalf("%q is %v, yet for %d it gives %+v", text, value, target, got)
		}
	})
}

func BenchmarkCountdown(b *testing.B) {
	problems := append(publishedOutputs(b, "rloo"), publishedOutputs(b, "sft")...)
	for i := 0; b.Loop(); i++ {
		p := problems[i%len(problems)]
		if _, err := (countdown{}).Verify(p.asCase(), p.Response[i/len(problems)%len(p.Response)]); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "outputs/s")
}
