package table

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"tipster/internal/property"
	"tipster/lm"
)

func TestJSONLayoutsReadAlike(t *testing.T) {
	const list = `[{"text":"a\nb","label":1},{"label":0,"text":"c"}]`
	for _, content := range []string{
		list,
		"\ufeff" + strings.NewReplacer("{", "\r\n {\r\n  ", ",", ",\r\n  ").Replace(list),
		`{"version":2,"tags":["x"],"data":` + list + "}",
		`{"text":{"0":"a\nb","7":"c"},"label":{"0":1,"7":0}}`,
		`{"text":["a\nb","c"],"label":[1,0]}`,
		`{"text":"a\nb","label":1}` + "\n" + `{"text":"c","label":0}`,
	} {
		for _, path := range []string{"a.json", "/dev/stdin"} {
			wantTable(t, mustParse(t, path, content, hints), []string{"label", "text"}, []string{"1", "a\nb"}, []string{"0", "c"})
		}
	}
}

func TestJSONFaults(t *testing.T) {
	for content, want := range map[string]string{
		"[\n{\"a\":1},\n{\"a\":":               "a.json, line 3: the JSON is broken",
		`[{"a":1},2]`:                          "a.json, row 2: this is not a JSON object",
		`{"train":[{"a":1}],"test":[{"a":2}]}`: `several lists of objects ("train", "test")`,
		"[]":                                   "no rows",
		"7":                                    "a single value",
		strings.Repeat("[", 1<<20):             "depth",
	} {
		_, err := Parse("a.json", []byte(content), hints)
		wantError(t, err, want)
	}
}

func TestObjectsAreFlattened(t *testing.T) {
	got := mustParse(t, "a.jsonl", `{"z":1,"r":{"g":{"n":[1],"t":"x"}}}`+"\n"+`{"z":2,"r":null}`, hints)
	wantTable(t, got, []string{"r", "z", "r.g", "r.g.n", "r.g.t"},
		[]string{`{"g":{"n":[1],"t":"x"}}`, "1", `{"n":[1],"t":"x"}`, "[1]", "x"}, []string{"", "2", "", "", ""})

	var lookups strings.Builder
	for i := range 2 * MaxColumns {
		fmt.Fprintf(&lookups, "{\"votes\":{\"id%d\":1}}\n", i)
	}
	if got := mustParse(t, "a.jsonl", lookups.String(), hints); len(got.Columns) != 1 {
		t.Errorf("an object keyed by ids gave %d columns", len(got.Columns))
	}
}

func TestChatsGetOneSpelling(t *testing.T) {
	const chat = `[{"role":"user","content":"1 < 2\n?"},{"role":"assistant","content":"yes"}]`
	for _, form := range []string{
		chat,
		`[{"from":"human","value":"1 \u003c 2\n?"}, {"from":"gpt","value":"yes"}]`,
		`[{"content":[{"type":"text","text":"1 < 2"},{"type":"text","text":"?"}],"role":"User"},{"role":"assistant","content":"yes","name":null}]`,
	} {
		got := mustParse(t, "a.json", `{"messages":`+form+"}", hints)
		wantTable(t, got, []string{"messages"}, []string{chat})
		messages, err := ParseChat(got.Rows[0].Cells[0])
		if want := []lm.Message{{Role: "user", Content: "1 < 2\n?"}, {Role: "assistant", Content: "yes"}}; err != nil || !got.Columns[0].Chat || !reflect.DeepEqual(messages, want) {
			t.Errorf("%s: got %v, %v", form, messages, err)
		}
	}
	for _, other := range []string{`[]`, `"hi"`, `[{"role":"user"}]`, `[{"from":"kim","value":5}]`, `[{"role":"user","content":[{"type":"image_url"}]}]`} {
		got := mustParse(t, "a.jsonl", `{"m":`+chat+"}\n"+`{"m":`+other+"}", hints)
		if got.Columns[0].Chat || len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "line 2") {
			t.Errorf("%s: got %+v, %q", other, got.Columns, got.Notes)
		}
	}
}

func TestStringsAgreeWithEncodingJSON(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want := rapid.String().Draw(t, "text")
		theirs, _ := json.Marshal(want)
		var ours string
		if err := json.Unmarshal(appendQuoted(nil, want), &ours); err != nil || ours != want || JSONText(string(theirs)) != want {
			t.Fatalf("wrote %q (%v) and read %q", ours, err, JSONText(string(theirs)))
		}
	})
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`[{"a":{"b":"\ud83d"}}]`, `{"data":[{"m":[{"from":"gpt","value":"x"}]}]}`, `{"a":{"0":1},"b":{"0":[]}}`, "{\"a\":1}\n{\"a\":2,\"a\":3}"} {
		f.Add([]byte(seed))
	}
	fuzzFile(f, "data.json")
}

func FuzzParseChat(f *testing.F) {
	f.Add(`[{"role":"user","content":[{"text":"a"}]},{"from":"gpt","value":1}]`)
	f.Fuzz(func(t *testing.T, cell string) {
		messages, err := ParseChat(cell)
		if err != nil || !utf8.ValidString(cell) {
			return
		}
		if again, err := ParseChat(string(appendChat(nil, messages))); err != nil || !reflect.DeepEqual(again, messages) {
			t.Fatalf("%q became %q, %v", messages, again, err)
		}
	})
}
