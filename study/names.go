package study

import (
	"fmt"
	"slices"
)

// rowAbove gives the row that a key names, or nil if the key is not there.
func (s *Study) rowAbove(row *Row, key string) (*Row, error) {
	var name string
	if err := row.readText(key, &name); err != nil || name == "" {
		return nil, err
	}
	at := slices.Index(names(s.Rows), name)
	if at < 0 {
		e, _ := row.find(key)
		return nil, e.errorf("%s is %q, but no row above this one has that name", key, name)
	}
	return s.Rows[at], nil
}

func quotedList[T any](values []T) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = fmt.Sprintf("%q", fmt.Sprint(value))
	}
	return list(quoted)
}

func allAmong[T comparable](given, known []T, what string) error {
	for _, value := range given {
		if !slices.Contains(known, value) {
			return fmt.Errorf("there is no %s %q; choose from %s", what, fmt.Sprint(value), quotedList(known))
		}
	}
	return nil
}

func (h heading) name() string { return h.Name }

func names[T interface{ name() string }](named []T) []string {
	all := make([]string, len(named))
	for i, n := range named {
		all[i] = n.name()
	}
	return all
}
