// Package policy has the policies whose prompt depends on the input, and reads and writes the files
// in which a run keeps any policy.
package policy

import (
	"encoding/json"
	"fmt"

	"tipster/task"
)

// Varying is a policy that is not one fixed prompt. It is stored as the JSON of its exported fields.
type Varying interface {
	task.Policy
	// Kind is its name in kinds.
	Kind() string
	// String describes it to a user, in a few lines.
	String() string
}

// kinds makes an empty policy of each kind, to decode into.
var kinds = map[string]func() Varying{
	"drawn":   func() Varying { return &Drawn{} },
	"nearest": func() Varying { return &Nearest{} },
	"router":  func() Varying { return &Router{} },
	"teacher": func() Varying { return &Teacher{} },
}

// Stored is a Varying with its kind, as JSON holds it.
type Stored struct{ Varying }

type tagged struct {
	Kind  string          `json:"kind"`
	Value json.RawMessage `json:"value"`
}

// MarshalJSON writes the kind and the value.
func (s Stored) MarshalJSON() ([]byte, error) {
	value, err := json.Marshal(s.Varying)
	if err != nil {
		return nil, err
	}
	return json.Marshal(tagged{s.Kind(), value})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *Stored) UnmarshalJSON(text []byte) error {
	var stored tagged
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	empty, known := kinds[stored.Kind]
	if !known {
		return fmt.Errorf("this tipster knows no policy of the kind %q; upgrade it", stored.Kind)
	}
	s.Varying = empty()
	return json.Unmarshal(stored.Value, s.Varying)
}

// Digest is the ID of a Varying that its stored form describes in full.
func Digest(p Varying) string {
	text, _ := Stored{p}.MarshalJSON() // its fields are plain data
	return task.Digest(string(text))
}
