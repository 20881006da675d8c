package teach

import (
	"fmt"

	"tipster/lm"
	"tipster/verifier"
)

// The roles that a model can have in a run.
const (
	StudentRole = "student"
	TeacherRole = "teacher"
	MutatorRole = "mutator"
	JudgeRole   = "judge"
)

// Role is a model's part in a run.
type Role struct {
	Name   string
	Model  *string // the setting that names the model
	Needed bool
}

// Roles lists every role, the student's first.
func (s *Settings) Roles() []Role {
	m := s.methodInUse()
	return []Role{
		{StudentRole, &s.Student, true},
		{TeacherRole, &s.Teacher, m.Teacher},
		{MutatorRole, &s.Mutator, m.Mutator},
		{JudgeRole, &s.Judge, verifier.Kind(s.Verifier) == "judge"},
	}
}

// checkEndpoints refuses a name that must not be stored, and a teacher that cannot be trained.
func (s *Settings) checkEndpoints() error {
	for _, role := range s.Roles() {
		if !lm.IsEndpoint(*role.Model) {
			continue
		}
		if _, err := lm.ParseEndpoint(*role.Model); err != nil {
			return fmt.Errorf("the %s: %w", role.Name, err)
		}
		if role.Name == StudentRole && Tunes(s.Method) {
			return fmt.Errorf("the method %s trains its student, which therefore cannot be an endpoint; give a local --student", s.Method)
		}
		if role.Name == TeacherRole && role.Needed {
			return fmt.Errorf("the method %s trains its teacher, which therefore cannot be an endpoint; "+
				"give a local --teacher, or have the endpoint write prompts with --method reflect --mutator ADDRESS", s.Method)
		}
	}
	return nil
}
