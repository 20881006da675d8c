package teach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"tipster/lm"
	"tipster/policy"
	"tipster/run"
	"tipster/task"
)

// Learned is what a run chose, ready to use on new inputs.
type Learned struct {
	// Policy lays its prompts out as the run did, whatever the placement of the task it is used on.
	Policy   task.Policy
	Settings Settings    // the run's, but that the student of a tune run is the run itself
	Sampling lm.Sampling // the student's
	Dir      string
	Hashes   map[string]string // of its models, by role
	// Provisional says that the run is unfinished: Policy is only its best so far, and is untested.
	Provisional bool

	varying policy.Varying // nil for a fixed prompt
}

// LoadPolicy reads the policy that the run in dir chose.
func LoadPolicy(dir string) (*Learned, error) {
	learned := &Learned{Settings: Defaults(), Dir: dir, Provisional: run.Unfinished(dir)}
	path := filepath.Join(dir, run.ManifestFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a run's folder, as it has no %s; give the --out of a `tipster teach` or `tipster tune`", dir, run.ManifestFile)
	}
	var stored manifest
	if err := cmp.Or(learned.Settings.Load(path, text), toml.Unmarshal(text, &stored)); err != nil {
		return nil, err
	}
	learned.Hashes = stored.Hashes
	if Tunes(learned.Settings.Method) {
		if !run.Has(dir, run.StudentAdapterFile) {
			return nil, fmt.Errorf("the run in %s has no checkpoint yet; give its `tipster tune` command again", dir)
		}
		learned.Settings.Student = dir
		delete(learned.Hashes, StudentRole)
	}
	var request policy.Decoding
	err = run.ReadJSON(dir, run.RequestFile, &request)
	if errors.Is(err, fs.ErrNotExist) {
		return learned, learned.readVarying()
	}
	if err != nil {
		return nil, err
	}
	if learned.Policy, err = policy.ReadPrompt(filepath.Join(dir, run.RequestFile)); err != nil {
		return nil, err
	}
	learned.Sampling = request.Sampling()
	return learned, nil
}

func (l *Learned) readVarying() error {
	var file policy.File
	err := run.ReadJSON(l.Dir, run.PolicyFile, &file)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the run in %s has not chosen a prompt; give its `tipster teach` command again", l.Dir)
	}
	if err == nil && file.Policy.Varying == nil {
		err = fmt.Errorf("%s is damaged: it holds no policy", filepath.Join(l.Dir, run.PolicyFile))
	}
	l.Policy, l.Sampling = placed{file.Policy.Varying, task.Placement(l.Settings.Placement)}, file.Sampling()
	l.varying = file.Policy.Varying
	return err
}

// Reusable gives the run's settings for another use of its policy: with the student's sampling spelled
// out, as it may have come from the data, and without those of the computer that it was made on.
func (l *Learned) Reusable() Settings {
	s, sampling := l.Settings, l.Sampling
	s.Device, s.Threads, s.Offline, s.Traffic = "", 0, false, Defaults().Traffic
	s.MaxTokens, s.Temperature, s.TopK, s.TopP = sampling.MaxTokens, &sampling.Temperature, &sampling.TopK, &sampling.TopP
	return s
}

// Teacher names the model and the adapter that the policy must be given with UseTeacher, if it needs any.
func (l *Learned) Teacher() (model, adapter string, needed bool) {
	_, needed = l.varying.(*policy.Teacher)
	return l.Settings.Teacher, filepath.Join(l.Dir, run.AdapterFile), needed
}

// UseTeacher gives the policy its teacher, with the adapter applied.
func (l *Learned) UseTeacher(model lm.Generator) {
	if teacher, needed := l.varying.(*policy.Teacher); needed {
		teacher.Model = model
	}
}

// ReadsGroup reports whether the policy needs each example's Group.
func (l *Learned) ReadsGroup() bool {
	router, routes := l.varying.(*policy.Router)
	return routes && router.By == policy.ByGroup
}

// placed is a policy whose prompts keep one placement.
type placed struct {
	policy.Varying
	placement task.Placement
}

func (p placed) Prompts(ctx context.Context, examples []task.Example) ([]task.Prompt, error) {
	prompts, err := p.Varying.Prompts(ctx, examples)
	for i := range prompts {
		prompts[i].Placement = cmp.Or(prompts[i].Placement, p.placement)
	}
	return prompts, err
}
