package task

import (
	"encoding/json"
	"os"
	"path/filepath"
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
