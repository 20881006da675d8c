package verifier

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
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
	folder := os.Getenv("TIPSTER_DATA")
	if folder == "" {
		t.Skip("TIPSTER_DATA does not name a folder of public data")
	}
	content, err := os.ReadFile(filepath.Join(folder, "countdown", model+"-outputs.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	var problems []scoredProblem
	for line := range strings.Lines(string(content)) {
		var p scoredProblem
		if err := json.Unmarshal([]byte(line), &p); err != nil {
			t.Fatal(err)
		}
		problems = append(problems, p)
	}
	return problems
}

func TestCountdownGivesThePublishedScores(t *testing.T) {
	for model, published := range map[string]float64{"rloo": 0.535, "sft": 0.3325} {
		var sum, count float64
		for _, p := range publishedOutputs(t, model) {
			for i, reply := range p.Response {
				got, err := countdown{}.Verify(p.asCase(), reply)
				if err != nil || got.Score != math.Floor(p.Scores[i]) {
					t.Errorf("%s, %v, sample %d: got %+v, %v; published %v", model, p.Nums, i, got, err, p.Scores[i])
				}
				sum += got.Score
				count++
			}
		}
		if sum/count != published {
			t.Errorf("%s: pass@1 is %v, published %v", model, sum/count, published)
		}
	}
}

func BenchmarkCountdown(b *testing.B) {
	problems := publishedOutputs(b, "rloo")
	for i := 0; b.Loop(); i++ {
		p := problems[i%len(problems)]
		if _, err := (countdown{}).Verify(p.asCase(), p.Response[i/len(problems)%len(p.Response)]); err != nil {
			b.Fatal(err)
		}
	}
}
