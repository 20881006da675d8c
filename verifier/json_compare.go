package verifier

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// jsonComparison walks two decoded values. A field is a value that holds no other, named by its path.
type jsonComparison struct {
	matches    int    // fields that are equal in both
	difference string // a sentence on the first that is not
}

func (c *jsonComparison) compare(got, want any, path []string) {
	gotChildren, wantChildren := children(got), children(want)
	if len(wantChildren) == 0 || kindOf(got) != kindOf(want) {
		if len(gotChildren) == 0 && sameField(got, want) {
			c.matches++
		} else if c.difference == "" {
			c.difference = fmt.Sprintf("%s is %s, but must be %s.", place(path), shown(got), shown(want))
		}
		return
	}
	for _, name := range slices.Sorted(maps.Keys(wantChildren)) {
		if child, ok := gotChildren[name]; ok {
			c.compare(child, wantChildren[name], append(path, name))
			delete(gotChildren, name)
		} else if c.difference == "" {
			c.difference = fmt.Sprintf("%s is missing, and must be %s.", place(append(path, name)), shown(wantChildren[name]))
		}
	}
	if len(gotChildren) > 0 && c.difference == "" {
		extra := slices.Min(slices.Collect(maps.Keys(gotChildren)))
		c.difference = place(append(path, extra)) + " must not be there."
	}
}

// children gives a fresh map of what an object or an array holds, by the step that it adds to a path.
func children(value any) map[string]any {
	named := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			named["."+key] = child
		}
	case []any:
		for i, child := range value {
			named["["+strconv.Itoa(i)+"]"] = child
		}
	}
	return named
}

func countFields(value any) (fields int) {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			fields += countFields(child)
		}
	case []any:
		for _, child := range value {
			fields += countFields(child)
		}
	}
	return max(fields, 1)
}

// kindOf is the opening bracket of an object or an array, and 0 for anything else.
func kindOf(value any) byte {
	switch value.(type) {
	case map[string]any:
		return '{'
	case []any:
		return '['
	}
	return 0
}

func sameField(a, b any) bool {
	if kindOf(a) != 0 || kindOf(b) != 0 {
		return kindOf(a) == kindOf(b)
	}
	x, bothNumbers := a.(json.Number)
	if y, ok := b.(json.Number); ok && bothNumbers {
		return canonicalNumber(x) == canonicalNumber(y)
	}
	return a == b
}

// canonicalNumber is one spelling for each value. It does no arithmetic, so 1e999999999 costs nothing.
func canonicalNumber(number json.Number) string {
	mantissa, power, hasPower := strings.Cut(strings.ToLower(number.String()), "e")
	unsigned := strings.TrimPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return "0"
	}
	exponent, err := strconv.ParseInt(power, 10, 62)
	if hasPower && err != nil {
		return number.String()
	}
	significant := strings.TrimRight(digits, "0")
	exponent += int64(len(digits) - len(significant) - len(fraction))
	return mantissa[:len(mantissa)-len(unsigned)] + significant + "e" + strconv.FormatInt(exponent, 10)
}

func place(path []string) string {
	if len(path) == 0 {
		return "The reply"
	}
	return "The field " + quote(strings.TrimPrefix(strings.Join(path, ""), "."))
}

func shown(value any) string { return oneLine(encodeJSON(value), maxQuotedBytes) }

// encodeJSON writes one line, for a value that cannot fail to encode. It leaves <, > and & readable.
func encodeJSON(value any) string {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(line.String(), "\n")
}
