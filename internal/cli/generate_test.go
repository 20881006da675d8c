package cli

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"tipster/lm"
)

const threeForms = `{"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"Hello"}]}
{"prompt":"Once upon"}
{"tokens":[5,6,7]}
`

type replyLine struct {
	Index     int       `json:"index"`
	Sample    int       `json:"sample"`
	Output    string    `json:"output"`
	Finish    string    `json:"finish"`
	PromptIDs []int32   `json:"prompt_ids"`
	OutputIDs []int32   `json:"output_ids"`
	Logprobs  []float64 `json:"logprobs"`
}

func generate(t *testing.T, requests string, flags ...string) outcome {
	t.Helper()
	return tipster(t, append([]string{"generate", writeFile(t, "in.jsonl", requests), "--model", tiny, "--max-tokens", "6"}, flags...)...)
}

func (o outcome) replies() []replyLine {
	o.t.Helper()
	var replies []replyLine
	for line := range strings.Lines(o.succeeds().stdout) {
		replies = append(replies, decode[replyLine](o.t, line))
	}
	return replies
}

func TestGenerateWritesEverySampleInOrder(t *testing.T) {
	replies := generate(t, threeForms, "--samples", "2", "--ignore-eos", "--token-ids", "--logprobs").replies()
	if len(replies) != 6 {
		t.Fatalf("%d replies, want 6", len(replies))
	}
	for i, reply := range replies {
		if reply.Index != i/2 || reply.Sample != i%2 || reply.Finish != "length" ||
			len(reply.OutputIDs) != 6 || len(reply.Logprobs) != 6 || slices.Max(reply.Logprobs) >= 0 {
			t.Errorf("reply %d is %+v", i, reply)
		}
		if !slices.Equal(reply.OutputIDs, replies[i-i%2].OutputIDs) {
			t.Errorf("the greedy samples of request %d differ", reply.Index)
		}
	}
	if got := replies[4].PromptIDs; !slices.Equal(got, []int32{5, 6, 7}) {
		t.Errorf("prompt_ids are %v, want the tokens given", got)
	}
}

func TestGenerateSamplesBySeedLineAndSample(t *testing.T) {
	draw := func(seed string) []string {
		var drawn []string
		for _, reply := range generate(t, strings.Repeat(`{"prompt":"a"}`+"\n", 2),
			"--temperature", "5", "--samples", "2", "--ignore-eos", "--token-ids", "--seed", seed).replies() {
			drawn = append(drawn, fmt.Sprint(reply.OutputIDs))
		}
		return drawn
	}
	first := draw("1")
	if again := draw("1"); !slices.Equal(first, again) {
		t.Errorf("one seed gave %v and then %v", first, again)
	}
	if all := slices.Sorted(slices.Values(append(first, draw("2")...))); len(slices.Compact(slices.Clone(all))) != 8 {
		t.Errorf("want 8 different replies, got %v", all)
	}
}

func TestGeneratePassesOtherFieldsThrough(t *testing.T) {
	fields := []string{`"id":123456789012345678901234567890`, `"price":1.10`, `"tags":{"z":"<b>&é","a":[null]}`}
	got := generate(t, `{"prompt":"a","index":"mine",`+strings.Join(fields, ",")+"}").succeeds(append(fields, `"index":0`)...)
	for _, unwanted := range []string{`"prompt":`, `"mine"`, `"output_ids":`, `"logprobs":`} {
		if strings.Contains(got.stdout, unwanted) {
			t.Errorf("%s is in %s", unwanted, got.stdout)
		}
	}
}

func TestGenerateReadsEverySpelling(t *testing.T) {
	want := generate(t, threeForms, "--token-ids").replies()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(threeForms)
	if err != nil {
		t.Fatal(err)
	}
	for name, requests := range map[string]string{
		"BOM":                  "\ufeff" + threeForms,
		"UTF-16":               utf16,
		"CRLF and blank lines": strings.ReplaceAll(threeForms, "\n", "\r\n \r\n"),
		"no last newline":      strings.TrimSpace(threeForms),
		"text parts":           strings.Replace(threeForms, `"Hello"`, `[{"type":"text","text":"Hello"}]`, 1),
		"empty cells":          strings.Replace(threeForms, `{"prompt"`, `{"messages":null,"prompt"`, 1),
	} {
		got := tipsterReading(t.Context(), t, strings.NewReader(requests),
			"generate", "--token-ids", "-", "--model="+tiny, "--max-tokens", "6").replies()
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestGenerateNamesTheBrokenLine(t *testing.T) {
	for line, want := range map[string]string{
		`{"prompt":"cut`:                                "not valid JSON",
		`{"prompt":"a"} {"prompt":"b"}`:                 "not valid JSON",
		`["prompt"]`:                                    "not a JSON object",
		"{\"prompt\":\"caf\xe9\"}":                      "UTF-8",
		`{"text":"a"}`:                                  "exactly one of",
		`{"prompt":"a","tokens":[1]}`:                   "exactly one of",
		`{"prompt":""}`:                                 "not empty",
		`{"tokens":[1,null]}`:                           "token ids",
		`{"tokens":[-1]}`:                               "token ids",
		`{"messages":[]}`:                               "one or more",
		`{"messages":[{"role":"usr","content":"a"}]}`:   `role "usr"`,
		`{"messages":[{"role":"user","content":null}]}`: `needs "content"`,
		`{"messages":[{"role":"user","content":[{"type":"image_url"}]}]}`: `needs "content"`,
	} {
		// The model does not exist: lines are checked before it is looked for.
		generate(t, threeForms+"\n"+line, "--model", "absent.gguf").fails("in.jsonl:5: ", want)
	}
}

func TestGenerateNamesTheLineThatTheModelRefuses(t *testing.T) {
	generate(t, threeForms+"\n"+`{"tokens":[`+strings.Repeat("5,", 1<<18)+"5]}", "--samples", "3").fails("in.jsonl:5: ", "context")
	generate(t, threeForms+`{"tokens":[2000000000]}`).fails("in.jsonl:4: ", "2000000000")
}

// echo answers each request with its noise, and notes the size of each call.
type echo struct{ calls []int }

func (e *echo) Generate(_ context.Context, requests []lm.Request) ([]lm.Reply, error) {
	e.calls = append(e.calls, len(requests))
	replies := make([]lm.Reply, len(requests))
	for i, request := range requests {
		replies[i].Text = fmt.Sprint(request.Noise.Example, request.Noise.Sample)
	}
	return replies, nil
}

func TestGenerateSplitsOnlyHugeFiles(t *testing.T) {
	const samples = maxCallRequests/3 + 10
	file, err := openRequests(t.Context(), "-", strings.NewReader(threeForms))
	if err != nil {
		t.Fatal(err)
	}
	defer file.close()
	var stdout strings.Builder
	model := &echo{}
	job := generation{console: console{stdout: &output{to: &stdout}, stderr: newDisplay(io.Discard)}, file: file, model: model, samples: samples}
	if err := job.run(t.Context()); err != nil {
		t.Fatal(err)
	}
	replies := outcome{t: t, stdout: stdout.String()}.replies()
	if want := []int{maxCallRequests, 3*samples - maxCallRequests}; !slices.Equal(model.calls, want) || len(replies) != 3*samples {
		t.Fatalf("%d replies from calls of %v, want calls of %v", len(replies), model.calls, want)
	}
	for i, reply := range replies {
		if reply.Index != i/samples || reply.Sample != i%samples || reply.Output != fmt.Sprint(reply.Index, reply.Sample) {
			t.Fatalf("reply %d is %+v", i, reply)
		}
	}
}
