package cli

import (
	"context"
	"fmt"
	"os"

	"tipster/engine"
	"tipster/eval"
	"tipster/lm"
	"tipster/run"
	"tipster/teach"
)

// model is one in memory, or an endpoint.
type model interface {
	eval.Student
	lm.Hashed
	Render(lm.Input) (string, error)
	Close()
}

// models keeps those that a command has opened, so that each is loaded once however many runs use it.
type models struct {
	con    console
	opened map[modelKey]model
}

type modelKey struct {
	name, device, precision string
	threads                 int
	traffic                 teach.Traffic // of an endpoint
}

func (con console) newModels() *models { return &models{con, map[modelKey]model{}} }

// open loads a model where the settings say, or connects to it.
func (m *models) open(ctx context.Context, role, name string, s teach.Settings) (model, error) {
	key := modelKey{name: name, device: s.Device, precision: s.Precision, threads: s.Threads}
	if lm.IsEndpoint(name) {
		key = modelKey{name: name, traffic: s.Traffic}
	}
	if opened := m.opened[key]; opened != nil {
		return opened, nil
	}
	var opened model
	var err error
	if lm.IsEndpoint(name) {
		opened, err = m.con.connect(ctx, role, name, s.Traffic)
	} else {
		opened, err = m.con.open(ctx, role, name, engine.Options{
			Device: s.Device, Threads: s.Threads, Precision: s.Precision, Offline: s.Offline, Progress: m.con.stderr.transfer,
		})
	}
	if err != nil {
		return nil, err
	}
	if run.Unfinished(name) {
		m.con.stderr.logf("The run in %s is unfinished, so its adapter is provisional. Give its `tipster tune` command again to finish it.", name)
	}
	m.opened[key] = opened
	return opened, nil
}

// equip gives a run the models that it needs.
func (m *models) equip(ctx context.Context, config *teach.Config) error {
	for _, role := range config.Roles() {
		if !role.Needed {
			continue
		}
		model, err := m.open(ctx, role.Name, *role.Model, config.Settings)
		if err != nil {
			return err
		}
		switch role.Name {
		case teach.StudentRole:
			if config.Student = model; teach.Tunes(config.Method) {
				err = m.equipTrainee(config)
			}
		case teach.TeacherRole:
			teacher, local := model.(*engine.Model)
			if !local {
				return errTeacherIsEndpoint
			}
			if err := teacher.CanTrain(); err != nil {
				return fmt.Errorf("the teacher %s: %w", *role.Model, err)
			}
			config.Teacher = teacher
		case teach.MutatorRole:
			config.Mutator = model
		case teach.JudgeRole:
			config.Judge = model
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// giveTeacher loads the teacher of a policy that needs one. It runs where s says.
func (m *models) giveTeacher(ctx context.Context, learned *teach.Learned, s teach.Settings) error {
	name, adapter, needed := learned.Teacher()
	if !needed {
		return nil
	}
	if lm.IsEndpoint(name) {
		return fmt.Errorf("the run in %s: %w", learned.Dir, errTeacherIsEndpoint)
	}
	model, err := m.reopen(ctx, learned, teach.TeacherRole, name, s)
	if err != nil {
		return err
	}
	teacher, err := model.(*engine.Model).WithAdapter(adapter)
	learned.UseTeacher(teacher)
	return err
}

func (m *models) close() {
	for _, model := range m.opened {
		model.Close()
	}
}

// reopen loads the model that had a role in a run, and refuses other weights at its path.
func (m *models) reopen(ctx context.Context, learned *teach.Learned, role, name string, s teach.Settings) (model, error) {
	_, notLocal := os.Stat(name)
	model, err := m.open(ctx, role, name, s)
	switch was := learned.Hashes[role]; {
	case err != nil && notLocal != nil:
		return nil, fmt.Errorf("the run's %s, %s, is gone or cannot be loaded: %w", role, name, err)
	case err != nil:
		return nil, fmt.Errorf("the run's %s cannot be loaded: %w", role, err)
	case was == "" || was == model.Hash():
	case notLocal == nil:
		return nil, fmt.Errorf("the run's %s, %s, has changed since the run", role, name)
	default:
		m.con.stderr.logf("the weights of %s are not, byte for byte, those that the run had, so its scores may not hold", name)
	}
	return model, nil
}
