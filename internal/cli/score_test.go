package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func scoreJSON(t *testing.T, path string, flags ...string) scoreResult {
	t.Helper()
	return decode[scoreResult](t, tipster(t, append([]string{"score", path, "--json"}, flags...)...).succeeds().stdout)
}

func TestScoreOfEachRow(t *testing.T) {
	for name, c := range map[string]struct {
		flags, lines string
		want         []float64
	}{
		"references":       {"exact", `{"output":"b","target":["a","b"]}|{"output":"c","target":["a","b"]}`, []float64{1, 0}},
		"numbers":          {"number", `{"output":"so 1,000","target":1000}|{"output":7,"target":"x\n#### 7"}|{"output":"2","target":2.5}`, []float64{1, 1, 0}},
		"empty and absurd": {"exact", `{"output":"","target":"a"}|{"output":null,"target":"a"}|{"output":[],"target":"a"}|{"output":"` + strings.Repeat("a", 9<<20) + `","target":"a"}`, []float64{0, 0, 0, 0}},
		"samples":          {"exact", `{"output":["a","b","a","a"],"target":"a"}`, []float64{0.75}},
		"inferred labels":  {"label", `{"output":"Good.","target":"good"}|{"output":"good","target":"BAD"}|{"output":"bad","target":"bad"}`, []float64{1, 0, 1}},
		"named labels":     {"label --labels no,yes", `{"output":"yes","target":1}|{"output":"yes","target":0.0}|{"output":"no","target":"No"}`, []float64{1, 0, 1}},
		"numbered labels":  {"label --labels 1=no,2=yes", `{"output":"no","target":1}`, []float64{1}},
		"numeric labels":   {"label --labels 1,2", `{"output":"1","target":1}|{"output":"1","target":2}`, []float64{1, 0}},
		"partial credit":   {"countdown --set partial_credit=0.1", `{"output":"<answer>1+2</answer>","nums":[1,2],"target":3}|{"output":"<answer>1*2</answer>","nums":[1,2],"target":3.0}`, []float64{1, 0.1}},
		"json values":      {"json", `{"output":"[1, 2]","target":[1,2]}|{"output":{"a":1},"target":{"a":1}}|{"output":[2,1],"target":[1,2]}`, []float64{1, 1, 0}},
		"worked solutions": {"exact", `{"output":"1000","target":"so\nA: 1,000"}`, []float64{1}},
		"spelled labels":   {"label", `{"output":"a b","target":"a  b"}|{"output":"a b","target":"ａ b"}|{"output":"a b","target":"a b"}|{"output":"a b","target":"a b"}`, []float64{1, 1, 1, 1}},
		"several labels":   {"label --labels no,yes,maybe", `{"output":"yes","target":[0,1]}|{"output":"no","target":2}|{"output":"no","target":["No"]}`, []float64{1, 0, 1}},
		"a data frame":     {"label", `{"output":1.0,"target":1.0}|{"output":1.0,"target":0.0}`, []float64{1, 0}},
		"a tuple":          {"countdown", `{"output":"<answer>1+2</answer>","nums":"(1, 2)","target":3}`, []float64{1}},
		"a rouge metric":   {"rouge --metric rouge-2", `{"output":"b a","target":"a b"}`, []float64{0}},
	} {
		path := writeFile(t, "outputs.jsonl", "\ufeff"+strings.ReplaceAll(c.lines, "|", "\r\n"))
		if got := scoreJSON(t, path, strings.Fields("--verifier "+c.flags)...); !slices.Equal(got.Scores, c.want) || got.Details.N != len(c.want) {
			t.Errorf("%s: got %+v, want %v", name, got, c.want)
		}
	}
}

func TestScoreSumsUpLabels(t *testing.T) {
	path := writeFile(t, "outputs.csv", "Output,Target\n"+strings.Repeat("a,a\n", 3)+"a,b\n")
	got := scoreJSON(t, path, "--verifier", "label", "--metric", "balanced-accuracy")
	if d := got.Details; got.Score != 0.5 || d.Metrics["accuracy"] != 0.75 || *d.Majority != 0.5 || !d.CI.Contains(0.5) {
		t.Errorf("got %+v", got)
	}
	tipster(t, "score", path, "--verifier", "label").succeeds("On 4 examples", "95% interval", "macro-f1", "majority class")
}

func TestScoreReadsSheetsAsTheyAreSaved(t *testing.T) {
	if got := scoreJSON(t, writeFile(t, "a.csv", "output,target\n1,1\n,\n,2\nTotal,3\n,\n"), "--verifier", "number"); !slices.Equal(got.Scores, []float64{1, 0}) {
		t.Errorf("got %+v", got)
	}
	tipster(t, "score", writeFile(t, "b.csv", "output;target\n5;5\n1000;1.000\n"), "--verifier", "number").fails("line 3", "thousands")
	tipster(t, "score", writeFile(t, "c.csv", "output,target\nno,0\nyes,1\n"), "--verifier", "label").fails("0=NAME,1=NAME")
}

func TestScoreNamesABadRow(t *testing.T) {
	good := strings.Repeat(`{"output":"1","target":"1","input":"1","nums":[1]}`+"\n", 1500)
	for _, c := range [][3]string{
		{"exact", `{"target":"a"}`, `no "output"`},
		{"exact", `{"output":"a"}`, `"target" is missing`},
		{"exact", `{"output":"a","target":[]}`, `"target" is missing`},
		{"exact", `{"output":"a",`, "broken"},
		{"exact", `{"output":[{"role":"assistant","content":"a"}],"target":"a"}`, `"output" holds a JSON object`},
		{"exact", `{"output":"a","target":{"text":"a"}}`, `"target" holds a JSON object`},
		{"sari", `{"output":"a","target":"a"}`, `no "input"`},
		{"countdown", `{"output":"a","target":1,"nums":[1.5]}`, `"nums"`},
		{"countdown", `{"output":"a","target":"x","nums":[1]}`, "not a whole number"},
		{"number", `{"output":"1","target":"none"}`, "number"},
		{"label --labels 1,2", `{"output":"1","target":"3"}`, "not one of the labels"},
	} {
		path := writeFile(t, "outputs.jsonl", strings.Repeat(good+c[1]+"\n", 2))
		tipster(t, append([]string{"score", path}, strings.Fields("--verifier "+c[0])...)...).fails("outputs.jsonl, line 1501", c[2])
	}
	tipster(t, "score", "missing.jsonl").fails("needs --verifier")
	tipster(t, "score", "missing.jsonl", "--verifier", "blue").fails("unknown verifier")
	tipster(t, "score", "missing.jsonl", "--verifier", "exact", "--set", "steps=1").fails("no setting")
}

func TestScoreGivesThePublishedPassRates(t *testing.T) {
	data := os.Getenv("TIPSTER_DATA")
	if data == "" {
		t.Skip("TIPSTER_DATA is not set")
	}
	for name, want := range map[string][2]float64{"rloo": {0.535, 0.72}, "sft": {0.3325, 0.74}} {
		got := scoreJSON(t, filepath.Join(data, "countdown", name+"-outputs.jsonl"), "--verifier", "countdown")
		if pass := got.Details.PassAt; math.Abs(got.Score-want[0])+math.Abs(pass[1]-want[0])+math.Abs(pass[16]-want[1]) > 1e-9 {
			t.Errorf("%s: got %v and %v, want %v", name, got.Score, pass, want)
		}
	}
}

func BenchmarkScore(b *testing.B) {
	const rows = 20_000
	working := strings.Repeat(`Let me try 44 + 19 = 63, which is too small.\n`, 40)
	for verifier, line := range map[string]string{
		"label":     `{"input":"review %d","output":"good","target":"good"}`,
		"rouge":     `{"output":"Anna will bring %d cakes to the party on Friday.","target":"Anna is baking cakes, and will bring them on Friday."}`,
		"countdown": `{"output":"` + working + `<answer>44 + 19 + 35</answer>","nums":[44,19,35],"target":%d}`,
	} {
		var lines []byte
		for i := range rows {
			lines = fmt.Appendf(lines, line+"\n", i)
		}
		path := filepath.Join(b.TempDir(), "outputs.jsonl")
		if err := os.WriteFile(path, lines, 0o600); err != nil {
			b.Fatal(err)
		}
		b.Run(verifier, func(b *testing.B) {
			for b.Loop() {
				if Run(b.Context(), []string{"tipster", "score", path, "--verifier", verifier, "--json"}, nil, io.Discard, os.Stderr) != Done {
					b.Fatal("score failed")
				}
			}
			b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
