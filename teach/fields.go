package teach

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/xrash/smetrics"
)

// field is one setting, reached by its toml name.
type field struct {
	key   string
	valid string // an interval, such as "(0,1]"
	value reflect.Value
	group reflect.Type // the struct that declares it
}

func (s *Settings) fields() []field {
	var fields []field
	all := reflect.ValueOf(s).Elem()
	var walk func(reflect.Value)
	walk = func(group reflect.Value) {
		for described, value := range group.Fields() {
			key, _, _ := strings.Cut(described.Tag.Get("toml"), ",")
			if described.Anonymous {
				walk(value)
			} else if key != "" && key != "-" {
				fields = append(fields, field{key, described.Tag.Get("valid"), value, group.Type()})
			}
		}
	}
	walk(all)
	return fields
}

func (s *Settings) field(key string) (field, bool) {
	for _, f := range s.fields() {
		if f.key == key {
			return f, true
		}
	}
	return field{}, false
}

// Set changes one setting, from text as typed on a command line. A list is split at commas.
func (s *Settings) Set(key, value string) error {
	f, ok := s.field(key)
	if !ok {
		return s.unknownKey(key)
	}
	parsed, err := parse(f.value.Type(), value)
	if err != nil {
		return fmt.Errorf("%s is %q; it must be %s", key, value, f.kind())
	}
	f.value.Set(parsed)
	return nil
}

func (s *Settings) unknownKey(key string) error {
	distance := func(f field) int { return smetrics.WagnerFischer(key, f.key, 1, 1, 1) }
	nearest := slices.MinFunc(s.fields(), func(a, b field) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(key)/3) {
		return fmt.Errorf("there is no setting %q; did you mean %s?", key, nearest.key)
	}
	return fmt.Errorf("there is no setting %q; docs/settings.md lists them", key)
}

func parse(t reflect.Type, text string) (reflect.Value, error) {
	result := reflect.New(t).Elem()
	switch {
	case t.Kind() == reflect.Pointer:
		inner, err := parse(t.Elem(), text)
		return inner.Addr(), err
	case t.Kind() == reflect.Slice:
		for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
			parsed, err := parse(t.Elem(), strings.TrimSpace(item))
			if err != nil {
				return result, err
			}
			result.Set(reflect.Append(result, parsed))
		}
		return result, nil
	case t.Kind() == reflect.Bool:
		flag, err := strconv.ParseBool(text)
		result.SetBool(flag)
		return result, err
	case result.CanInt():
		number, err := strconv.ParseInt(text, 10, t.Bits())
		result.SetInt(number)
		return result, err
	case result.CanUint():
		number, err := strconv.ParseUint(text, 10, t.Bits()-1) // TOML's integers are signed
		result.SetUint(number)
		return result, err
	case result.CanFloat():
		number, err := strconv.ParseFloat(text, t.Bits())
		result.SetFloat(number)
		return result, err
	}
	result.SetString(text)
	return result, nil
}

// unshare gives the setting memory of its own. The TOML decoder writes through pointers and into
// lists, which copies of a Settings have in common.
func (f field) unshare() {
	switch v := f.value; {
	case v.Kind() == reflect.Pointer && !v.IsNil():
		own := reflect.New(v.Type().Elem())
		own.Elem().Set(v.Elem())
		v.Set(own)
	case v.Kind() == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
	}
}

// kind says in words what the setting holds.
func (f field) kind() string {
	t := f.value.Type()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case zero.CanInt():
		return "a whole number"
	case zero.CanUint():
		return "a whole number, 0 or more"
	case zero.CanFloat():
		return "a number"
	}
	return "text"
}

// String shows the value, alike for an empty list and a missing one.
func (f field) String() string {
	switch value := reflect.Indirect(f.value); {
	case !value.IsValid():
		return "unset"
	case value.Kind() == reflect.String, value.Kind() == reflect.Slice:
		return fmt.Sprintf("%q", value)
	default:
		return fmt.Sprint(value)
	}
}

func (f field) checkRange() error {
	value := reflect.Indirect(f.value)
	if f.valid == "" || !value.IsValid() {
		return nil
	}
	if value.Kind() == reflect.String {
		if words := strings.Split(f.valid, "|"); !slices.Contains(words, value.String()) {
			return fmt.Errorf("%s is %v; it must be one of %s", f.key, f, strings.Join(words, ", "))
		}
		return nil
	}
	var low, high float64
	var opening, closing rune
	if _, err := fmt.Sscanf(f.valid, "%c%g,%g%c", &opening, &low, &high, &closing); err != nil {
		return fmt.Errorf("the range %s of %s: %w", f.valid, f.key, err)
	}
	x := value.Convert(reflect.TypeFor[float64]()).Float()
	if (x > low || x == low && opening == '[') && (x < high || x == high && closing == ']') {
		return nil
	}
	want := fmt.Sprintf("at least %v", low)
	if opening == '(' {
		want = fmt.Sprintf("above %v", low)
	}
	if closing == ']' {
		want += fmt.Sprintf(" and at most %v", high)
	}
	return fmt.Errorf("%s is %v; it must be a number %s", f.key, f, want)
}
