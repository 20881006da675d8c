package task

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func publicFile(t *testing.T, name string) (path string, lines []string) {
	t.Helper()
	folder := os.Getenv("TIPSTER_DATA")
	if folder == "" {
		t.Skip("TIPSTER_DATA does not name a folder of public data")
	}
	path = filepath.Join(folder, name)
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, strings.Split(strings.TrimSpace(string(content)), "\n")
}

// These files have one example on each line, so each can be checked against its line.
func TestPublicSetsLoadAsPublished(t *testing.T) {
	for set, labels := range map[string]string{
		"sst2": "negative positive", "sst5": "terrible bad okay good great", "subj": "subjective objective",
		"trec": "Description Entity Expression Human Location Number",
	} {
		trainName := "train.csv"
		if set == "sst2" {
			trainName = "train.tsv"
		}
		for _, name := range []string{trainName, "dev.txt", "test.tsv"} {
			path, lines := publicFile(t, filepath.Join(set, name))
			got := mustLoad(t, Spec{Data: path, Labels: strings.Fields(labels)})
			examples, want := everyExample(got), len(lines)
			if filepath.Ext(name) == ".tsv" {
				want-- // the header
			}
			if len(examples) != want {
				t.Errorf("%s: %d examples, want %d", path, len(examples), want)
			}
			for _, e := range examples {
				line := strings.TrimSpace(lines[e.Row-1])
				text, number := line[:len(line)-2], line[len(line)-1:]
				if name == "train.csv" {
					number, text = line[:1], line[2:]
				}
				if name != "dev.txt" && text[0] == '"' {
					text = strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
				}
				if index, _ := strconv.Atoi(number); e.Input != strings.TrimSpace(text) || e.Target != got.Labels[index] {
					t.Fatalf("%s: %q was read as %+v", path, line, e)
				}
			}
		}
	}
}

func TestCountdownRequestsAreThePublishedOnes(t *testing.T) {
	path, lines := publicFile(t, "countdown/rloo-outputs.jsonl")
	got := mustLoad(t, Spec{Test: path})
	if len(got.Test) != len(lines) {
		t.Fatalf("%d problems, want %d", len(got.Test), len(lines))
	}
	for _, e := range got.Test {
		var published struct{ Prompt string }
		if err := json.Unmarshal([]byte(lines[e.Row-1]), &published); err != nil {
			t.Fatal(err)
		}
		request := ""
		for _, m := range got.Input(Prompt{Instruction: got.BasePrompt}, e.Input).Messages {
			request += "<|im_start|>" + m.Role + "\n" + m.Content + "<|im_end|>\n"
		}
		if request+"<|im_start|>assistant\n" != published.Prompt {
			t.Errorf("got %q, published %q", request, published.Prompt)
		}
	}
}

func TestEveryPublicFileLoadsOrIsRefused(t *testing.T) {
	const bareNumbers, notATable = "name them with --labels", ", line "
	cases := []struct {
		pattern, task string
		rows          int
		bare          string // the verifier that --data alone gives, or part of the refusal
	}{
		{"sst2/train.tsv", "sst2", 6920, bareNumbers}, {"sst2/test.tsv", "sst2", 1821, bareNumbers}, {"sst2/dev.txt", "sst2", 200, bareNumbers},
		{"sst2/dev.txt", "mr", 200, bareNumbers}, {"sst2/dev.txt", "cr", 200, bareNumbers},
		{"sst5/train.csv", "sst5", 8544, bareNumbers}, {"sst5/test.tsv", "sst5", 2210, bareNumbers}, {"sst5/dev.txt", "sst5", 200, bareNumbers},
		{"subj/train.csv", "subj", 8000, bareNumbers}, {"subj/test.tsv", "subj", 2000, bareNumbers}, {"subj/dev.txt", "subj", 200, bareNumbers},
		{"trec/train.csv", "trec", 5452, bareNumbers}, {"trec/test.tsv", "trec", 500, bareNumbers}, {"trec/dev.txt", "trec", 200, bareNumbers},
		{"formats/trec_val.jsonl", "trec", 200, bareNumbers}, {"formats/class-label.parquet", "", 210, "label"},
		{"samsum/test.*", "samsum", 819, "rouge"}, {"samsum/valid.*", "samsum", 818, "rouge"},
		{"asset/asset.test.*", "asset", 359, "rouge"}, {"asset/asset.valid.*", "asset", 2000, "rouge"},
		{"gsm8k/train.parquet", "gsm8k", 7473, "number"}, {"gsm8k/test.jsonl", "gsm8k", 1319, "number"}, {"gsm8k/solutions.jsonl", "gsm8k", 300, "number"},
		{"countdown/train_10k.parquet", "countdown", 10000, "countdown"}, {"countdown/test.parquet", "countdown", 1024, "countdown"},
		{"countdown/*.jsonl", "countdown", 50, "countdown"},
		{"formats/samsum-test.csv", "", 0, "line 2: "}, {"rouge/*", "", 0, notATable}, {"sari/*", "", 0, notATable},
		{"manual-instructions.json", "", 0, "give --target"},
	}
	readme, _ := publicFile(t, "README.md")
	folder := filepath.Dir(readme)
	untried, _ := filepath.Glob(filepath.Join(folder, "*", "*"))
	for _, c := range cases {
		paths, _ := filepath.Glob(filepath.Join(folder, c.pattern))
		if len(paths) == 0 {
			t.Errorf("no file is %s", c.pattern)
		}
		untried = slices.DeleteFunc(untried, func(path string) bool { return slices.Contains(paths, path) })
		for i, path := range paths {
			got, err := Load(Spec{Data: path})
			if err != nil && (!strings.Contains(err.Error(), c.bare) || !strings.Contains(c.bare, " ")) || err == nil && got.VerifierName != c.bare {
				t.Errorf("%s alone: want %q, got the error %v", path, c.bare, err)
			}
			if c.rows == 0 || i > 1 { // further names of one set of aligned files
				continue
			}
			spec := Spec{Task: c.task, Test: path}
			got = mustLoad(t, spec)
			inputs, _, err := LoadInputs(spec, path)
			if err != nil || len(got.Test) != c.rows || len(inputs) != c.rows || exampleAt(&Task{Test: got.Test}, inputs[0].Row).Input != inputs[0].Input {
				t.Fatalf("%s: %d examples and %d inputs, want %d; %v", path, len(got.Test), len(inputs), c.rows, err)
			}
			checkRoundTrip(t, spec, got)
			checkDemonstrations(t, got)
		}
	}
	if len(untried) > 0 {
		t.Errorf("not tried: %q", untried)
	}
}

func checkDemonstrations(t *testing.T, got *Task) {
	t.Helper()
	for _, e := range got.Test {
		if got.VerifierName == "sari" && len(e.References) != 10 {
			t.Fatalf("%+v lacks references", e)
		}
		if got.VerifierName == "sari" || got.VerifierName == "rouge" {
			continue
		}
		turn, ok := got.Demonstration(e, got.VerifierName != "label")
		if !ok || scoreOf(t, got, e, turn.Output) != 1 || strings.Contains(turn.Output, "<<") {
			t.Fatalf("%+v is shown as %q", e, turn.Output)
		}
	}
}

func TestThePapersTestProblemsAreKeptOutOfTraining(t *testing.T) {
	data, _ := publicFile(t, "countdown/train_10k.parquet")
	held, _ := publicFile(t, "countdown/rloo-outputs.jsonl")
	got := mustLoad(t, Spec{Data: data, Test: held})
	if len(got.Test) != 50 || slices.ContainsFunc(slices.Concat(got.Train, got.Validation), func(e Example) bool { return e.Row <= 50 }) {
		t.Errorf("got %q", got.Notes)
	}
}

func TestManualPromptsAreThePublishedOnes(t *testing.T) {
	_, lines := publicFile(t, "manual-instructions.json")
	var published map[string]map[string]string
	if err := json.Unmarshal([]byte(strings.Join(lines, "\n")), &published); err != nil {
		t.Fatal(err)
	}
	for name, mi := range published["mi"] {
		manual, ni := builtins[strings.ReplaceAll(name, "-", "")].manual, polarityWords.Replace(published["ni"][name])
		if manual["mi"].Instruction != mi || !strings.HasPrefix(manual["ni"].Instruction, ni+" Return only label '") {
			t.Errorf("%s: got %q", name, manual)
		}
	}
	if got := sst5Task.manual["ni"].Instruction; !strings.HasSuffix(got, "Return only label 'terrible', 'bad', 'okay', 'good' or 'great' without any other text.") {
		t.Errorf("got %q", got)
	}
}
