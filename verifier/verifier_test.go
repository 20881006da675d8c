package verifier

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"tipster/internal/property"
)

// failer is what testing.TB and rapid.T share.
type failer interface {
	Helper()
	Fatal(...any)
}

func mustBuild(t failer, name string, options Options) Verifier {
	t.Helper()
	v, err := New(name, options)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func mustVerify(t failer, v Verifier, c Case, reply string) Result {
	t.Helper()
	result, err := v.Verify(c, reply)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// measure sums up the attempts by one of v's metrics, each with the same weight.
func measure(t failer, v Verifier, name string, attempts []Attempt, weight float64) float64 {
	t.Helper()
	metric, err := FindMetric(v, name)
	if err != nil {
		t.Fatal(err)
	}
	var sum float64
	sums := make([]float64, metric.Width)
	for _, a := range attempts {
		if result := mustVerify(t, v, a.Case, a.Output); metric.Each != nil {
			sum += metric.Each(result)
		} else {
			metric.Tally(sums, a.Case, result)
		}
	}
	if metric.Each != nil {
		return sum / float64(len(attempts))
	}
	for i := range sums {
		sums[i] *= weight
	}
	return metric.Combine(sums)
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-12 }

func publicLines(t testing.TB, name string) []string {
	t.Helper()
	folder := os.Getenv("TIPSTER_DATA")
	if folder == "" {
		t.Skip("TIPSTER_DATA does not name a folder of public data")
	}
	content, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")
}

func publicRows[Row any](t testing.TB, name string) []Row {
	t.Helper()
	lines := publicLines(t, name)
	rows := make([]Row, len(lines))
	for i, line := range lines {
		if err := json.Unmarshal([]byte(line), &rows[i]); err != nil {
			t.Fatal(err)
		}
	}
	return rows
}

// textVerifiers can all judge digitCase.
var textVerifiers = []string{"countdown", "label", "exact", "number", "number-anywhere", "rouge", "sari", "json"}

var digitOptions = Options{Labels: []string{"1", "2", "3"}, PartialCredit: 0.1}

func digitCase(target string) Case {
	return Case{Input: "1 and 2", Target: target, Numbers: []int{1, 2}}
}

func TestMetricsAreInRangeAndIgnoreOrderAndWeight(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		attempts := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Attempt {
			reply := rapid.StringMatching(`[1-4]|<answer>1[+*]2</answer>|([1-3]|and|, | ){0,8}`).Draw(t, "reply")
			return Attempt{digitCase(rapid.StringMatching(`[1-3]`).Draw(t, "target")), reply}
		}), 1, 8).Draw(t, "attempts")
		shuffledTwice := rapid.Permutation(slices.Concat(attempts, attempts)).Draw(t, "order")
		for _, name := range textVerifiers {
			v := mustBuild(t, name, digitOptions)
			for _, metric := range Metrics(v) {
				got, again := measure(t, v, metric.Name, attempts, 1), measure(t, v, metric.Name, shuffledTwice, 0.01)
				if !(got >= 0 && got <= 1) || !near(got, again) {
					t.Fatalf("%s, %s: %v, then %v", name, metric.Name, got, again)
				}
			}
		}
	})
}

func TestAnAbsurdReplyScoresZeroOnEveryMetric(t *testing.T) {
	attempts := []Attempt{{digitCase("3"), tagged("1+2") + strings.Repeat(" 3", maxTextBytes)}}
	for _, name := range textVerifiers {
		v := mustBuild(t, name, digitOptions)
		for _, metric := range Metrics(v) {
			if got := measure(t, v, metric.Name, attempts, 1); got != 0 {
				t.Errorf("%s, %s: %v", name, metric.Name, got)
			}
		}
	}
}

func TestAnyReferenceIsRight(t *testing.T) {
	c := Case{Target: "1", References: []string{"1", "3"}}
	for _, name := range []string{"label", "exact", "number", "number-anywhere", "json"} {
		for reply, want := range map[string]float64{"1": 1, "2": 0, "3": 1} {
			if got := mustVerify(t, mustBuild(t, name, digitOptions), c, reply); got.Score != want {
				t.Errorf("%s, %q: got %+v", name, reply, got)
			}
		}
	}
}

func TestCheckCase(t *testing.T) {
	for name, broken := range map[string]Case{
		"countdown": {Target: "3"}, "label": {Target: "4"}, "number": {Target: "2 sums\n#### none"},
		"number-anywhere": {Target: "1", References: []string{"1", "1/0"}}, "rouge": {Target: "..."},
		"sari": {Target: "no input"}, "json": {Target: "{a: 1}"}, "exec:exit 1": {Fields: "[1]"},
	} {
		v := mustBuild(t, name, digitOptions)
		if good, bad := CheckCase(v, digitCase("3")), CheckCase(v, broken); good != nil || bad == nil {
			t.Errorf("%s: a good case gives %v, and a broken one %v", name, good, bad)
		}
	}
}

func FuzzVerifiers(f *testing.F) {
	f.Add("It is 1,000.5.", "#### 3", "a <answer>1+2</answer> 3")
	f.Add("東京 &amp; İ", `{"a":[1e2]}`, "```json\n{\"a\":[100]}\n```")
	f.Fuzz(func(t *testing.T, input, target, reply string) {
		c := Case{Input: input, Target: target, Numbers: []int{1, 2}}
		for _, name := range textVerifiers {
			v := mustBuild(t, name, digitOptions)
			got, err := v.Verify(c, reply)
			if (err == nil) != (CheckCase(v, c) == nil) {
				t.Fatalf("%s: the reply decides whether the case is broken: %v", name, err)
			}
			oneSentence := got.Feedback != "" && !strings.Contains(got.Feedback, "\n") && utf8.ValidString(got.Feedback)
			if err == nil && (!(got.Score >= 0 && got.Score <= 1) || !oneSentence) {
				t.Fatalf("%s: got %+v", name, got)
			}
		}
	})
}
