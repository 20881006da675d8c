package teach

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// PaperPreset gives a method its published settings.
const PaperPreset = "paper"

// Resolve gives the settings that result from a user's choices, which choose applies. Under them lie,
// from the top: the task file, if they name one, the preset, the method's defaults and Defaults.
// The choices say which those are, so choose is called more than once.
func Resolve(choose func(*Settings) error) (Settings, error) {
	chosen := Defaults()
	if err := choose(&chosen); err != nil {
		return chosen, err
	}
	if isTaskFile(chosen.Task) {
		choose, chosen = overTaskFile(chosen.Task, choose), Defaults()
		if err := choose(&chosen); err != nil {
			return chosen, err
		}
	}
	layers, err := chosen.layers()
	if err != nil {
		return chosen, err
	}
	s := Defaults()
	for _, layer := range layers {
		if err := s.Load("the settings of "+chosen.Method, []byte(layer)); err != nil {
			return s, err
		}
	}
	if chosen.Steps != nil {
		s.Budget = "" // steps alone set no time limit, whatever the preset's was
	}
	if err := choose(&s); err != nil {
		return s, err
	}
	return s, s.Validate()
}

func isTaskFile(task string) bool { return strings.EqualFold(filepath.Ext(task), ".toml") }

// layers gives the TOML texts of the method's defaults and of the preset.
func (s *Settings) layers() ([]string, error) {
	m, err := findMethod(s.Method)
	if err != nil {
		return nil, err
	}
	if m.Mixes && s.Placement != "" {
		m.Defaults += "\ntry_layouts = false" // the user has said where the instruction goes
	}
	variant, known := m.Variants[s.Preset]
	switch {
	case s.Preset == "" && s.Shots != nil && *s.Shots > 0:
		return []string{m.Defaults, m.WithShots}, nil
	case s.Preset == "":
		return []string{m.Defaults}, nil
	case m.Mixes:
		return nil, fmt.Errorf("the method %s has no presets; name one of the papers' methods with --method, such as freeform or prl", s.Method)
	case s.Preset == PaperPreset || known:
		return slices.Concat([]string{m.Defaults}, m.Paper, []string{variant}), nil
	}
	names := append([]string{PaperPreset}, slices.Sorted(maps.Keys(m.Variants))...)
	return nil, fmt.Errorf("the method %s has no preset %q; choose from: %s", s.Method, s.Preset, strings.Join(names, ", "))
}

// overTaskFile puts a task file under the user's choices. The task is then the built-in one that the
// file builds on, if any.
func overTaskFile(path string, choose func(*Settings) error) func(*Settings) error {
	return func(s *Settings) error {
		if err := s.LoadFile(path); err != nil {
			return err
		}
		s.RelativeTo(filepath.Dir(path))
		builtin := s.Task
		if isTaskFile(builtin) {
			return fmt.Errorf("%s: task is %q; a task file can build on a built-in task, but not on another file", path, builtin)
		}
		err := choose(s)
		s.Task = builtin
		return err
	}
}

// RelativeTo takes the relative paths of data, prompts, a task file and a rubric to start in dir.
func (s *Settings) RelativeTo(dir string) {
	locate := func(path string) string {
		if path == "" || filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	s.Data, s.Val, s.Test, s.PromptFile = locate(s.Data), locate(s.Val), locate(s.Test), locate(s.PromptFile)
	if isTaskFile(s.Task) {
		s.Task = locate(s.Task)
	}
	if rubric, judged := strings.CutPrefix(s.Verifier, "judge:"); judged {
		s.Verifier = "judge:" + locate(rubric)
	}
}
