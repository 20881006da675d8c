package verifier

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// jsonValue accepts a reply that is JSON with a target's value. Its one count is the F1 of the fields.
type jsonValue struct{}

func newJSON(Options) (Verifier, error) { return jsonValue{}, nil }

func (jsonValue) Verify(c Case, output string) (Result, error) {
	var wanted []any
	for _, target := range c.targets() {
		want, err := parseJSON(target)
		if err != nil {
			return Result{}, fmt.Errorf("the target %s is not JSON: %w", quote(target), err)
		}
		wanted = append(wanted, want)
	}
	if absurd(output) {
		return tooLong(), nil
	}
	got, err := parseJSON(output)
	if err != nil {
		return wrong("The reply must be JSON and nothing else, as in " + oneLine(c.Target, maxQuotedBytes) + "."), nil
	}
	result, best := Result{}, -1.0
	for _, want := range wanted {
		var comparison jsonComparison
		comparison.compare(got, want, nil)
		if comparison.difference == "" {
			result, best = right(), 1
			break
		}
		if f1 := 2 * float64(comparison.matches) / float64(countFields(got)+countFields(want)); f1 > best {
			result, best = wrong(comparison.difference), f1
		}
	}
	result.WellFormed, result.Counts = true, []float64{best}
	return result, nil
}

// parseJSON reads a text that is one JSON value, bare or in a code fence. Numbers keep their digits.
func parseJSON(text string) (value any, err error) {
	const fence = "```"
	text = strings.TrimSpace(text)
	if fenced, ok := strings.CutPrefix(text, fence); ok && strings.HasSuffix(fenced, fence) {
		text = strings.TrimSuffix(fenced, fence)
		if language := strings.TrimLeft(text, " "); len(language) >= 4 && strings.EqualFold(language[:4], "json") {
			text = strings.TrimLeftFunc(language, unicode.IsLetter)
		}
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	switch err := decoder.Decode(&value); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty")
	case err != nil:
		return nil, err
	case strings.TrimSpace(text[decoder.InputOffset():]) != "":
		return nil, errors.New("more text follows the value")
	}
	return value, nil
}

func (jsonValue) Settled(string) bool { return false }

func (jsonValue) Metrics() []Metric { return []Metric{accuracy, meanCount("field-f1", 0)} }
