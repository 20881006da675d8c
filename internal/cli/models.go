package cli

import (
	"context"
	"fmt"

	"tipster/engine"
	"tipster/teach"
)

// models keeps those that a command has opened, so that each is loaded once however many runs use it.
type models struct {
	con    console
	opened map[modelKey]*engine.Model
}

type modelKey struct {
	name, device, precision string
	threads                 int
}

func (con console) newModels() *models { return &models{con, map[modelKey]*engine.Model{}} }

// open loads a model where the settings say.
func (m *models) open(ctx context.Context, role, name string, s teach.Settings) (*engine.Model, error) {
	key := modelKey{name, s.Device, s.Precision, s.Threads}
	if m.opened[key] == nil {
		model, err := m.con.open(ctx, role, name, engine.Options{
			Device: s.Device, Threads: s.Threads, Precision: s.Precision, Offline: s.Offline, Progress: m.con.stderr.transfer,
		})
		if err != nil {
			return nil, err
		}
		m.opened[key] = model
	}
	return m.opened[key], nil
}

// equip gives a run the models that it needs.
func (m *models) equip(ctx context.Context, config *teach.Config) error {
	config.Hashes = map[string]string{}
	for _, role := range config.Roles() {
		if !role.Needed {
			continue
		}
		model, err := m.open(ctx, role.Name, *role.Model, config.Settings)
		if err != nil {
			return err
		}
		config.Hashes[role.Name] = model.Info().SHA256
		switch role.Name {
		case teach.StudentRole:
			config.Student = model
		case teach.TeacherRole:
			if err := model.CanTrain(); err != nil {
				return fmt.Errorf("the teacher %s: %w", *role.Model, err)
			}
			config.Teacher = model
		case teach.MutatorRole:
			config.Mutator = model
		case teach.JudgeRole:
			config.Judge = model
		}
	}
	return nil
}

// loadPolicy reads what a run chose, with its teacher if it needs one. That runs where s says.
func (m *models) loadPolicy(ctx context.Context, dir string, s teach.Settings) (*teach.Learned, error) {
	learned, err := teach.LoadPolicy(dir)
	if err != nil {
		return nil, err
	}
	name, adapter, needed := learned.Teacher()
	if !needed {
		return learned, nil
	}
	model, err := m.open(ctx, teach.TeacherRole, name, s)
	if err != nil {
		return nil, fmt.Errorf("the run in %s needs its teacher: %w", dir, err)
	}
	teacher, err := model.WithAdapter(adapter)
	if err != nil {
		return nil, err
	}
	learned.UseTeacher(teacher)
	return learned, nil
}

func (m *models) close() {
	for _, model := range m.opened {
		model.Close()
	}
}
