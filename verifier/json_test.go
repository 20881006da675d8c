package verifier

import (
	"encoding/json"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
)

func TestJSON(t *testing.T) {
	const person = `{"name": "Zoë", "age": 30, "tags": ["a", "b"]}`
	const notJSON = "must be JSON"
	for _, c := range []struct {
		target, reply, feedback string
		fields                  float64
	}{
		{person, `{"tags":["a","b"],"age":3.0e1,"name":"Zo\u00eb"}`, "Correct", 1},
		{person, "```json\n" + person + "\n```\n", "Correct", 1},
		{"```\n" + person + "```", person, "Correct", 1},
		{"true", "```true```", "Correct", 1},
		{`"a ` + "```" + `"`, `"a ` + "```" + `"`, "Correct", 1},
		{person, `{"name":"Zoë","age":"30","tags":["a","b"]}`, `"age" is "30", but must be 30`, 0.75},
		{person, `{"name":"Zoë","age":30,"tags":["b","a"]}`, `"tags[0]" is "b"`, 0.5},
		{person, `{"name":"Zoë","tags":["a","b"]}`, `"age" is missing`, 6.0 / 7},
		{`{"a":{"b":1}}`, `{"a":{"b":1,"c":null}}`, `"a.c" must not be there`, 2.0 / 3},
		{`{"a":null}`, `{}`, "missing", 0},
		{`{"a.b":1}`, `{"a":{"b":1}}`, "missing", 0},
		{`[]`, `{}`, "The reply is {}, but must be []", 0},
		{`[]`, `[1]`, "must be []", 0},
		{`9007199254740993`, `9007199254740992`, "must be", 0},
		{`[0, 1e999999999]`, `[-0.0, 10E+999999998]`, "Correct", 1},
		{person, "Here it is: " + person, notJSON, 0},
		{person, person + "}", notJSON, 0},
		{"null", "", notJSON, 0},
		{"[]", strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000), notJSON, 0},
	} {
		got := mustVerify(t, jsonValue{}, Case{Target: c.target}, c.reply)
		if (got.Score == 1) != (c.feedback == "Correct") || !strings.Contains(got.Feedback, c.feedback) ||
			got.WellFormed != (c.feedback != notJSON) || !near(Metrics(jsonValue{})[1].Each(got), c.fields) {
			t.Errorf("%.60s for %s: got %+v; want %q and %v", c.reply, c.target, got, c.feedback, c.fields)
		}
	}
}

func TestJSONNumbersCompareByValue(t *testing.T) {
	spelling := rapid.StringMatching(`-?(0|10{0,2})(\.[01]0?)?([eE][-+]?[012])?`)
	property.Check(t, func(t *rapid.T) {
		a, b := spelling.Draw(t, "a"), spelling.Draw(t, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		if got := sameField(json.Number(a), json.Number(b)); got != (x.Cmp(y) == 0) {
			t.Fatalf("%s = %s is %v", a, b, got)
		}
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"a":[1,{}],"b":null}`, "```json\n{\"a\":[1.0,[]]}\n```")
	f.Fuzz(func(t *testing.T, a, b string) {
		forward, errA := jsonValue{}.Verify(Case{Target: a}, b)
		backward, errB := jsonValue{}.Verify(Case{Target: b}, a)
		if json.Valid([]byte(a)) && (errA != nil || mustVerify(t, jsonValue{}, Case{Target: a}, a).Score != 1) {
			t.Fatalf("%q does not equal itself: %v", a, errA)
		}
		if errA == nil && errB == nil && (forward.Score != backward.Score || forward.Counts[0] != backward.Counts[0]) {
			t.Fatalf("%+v one way, %+v the other", forward, backward)
		}
	})
}
