package teach

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func resolve(choices ...string) (Settings, error) {
	return Resolve(func(s *Settings) (err error) {
		for _, choice := range choices {
			key, value, _ := strings.Cut(choice, "=")
			err = errors.Join(err, s.Set(key, value))
		}
		return err
	})
}

func TestChoicesLieOverTheTaskFileThePresetAndTheMethod(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "mine.toml")
	must(t, os.WriteFile(path, []byte("\ufefftask = 'sst2'\r\ndata = 'rows.csv'\r\nverifier = 'judge:rubric.txt'\r\nmethod = 'prl'\r\nbatch_size = 7\r\nseed = 1\r\n"), 0o666))
	s, err := resolve("task="+path, "preset=paper", "seed=2", "test=mine.csv")
	must(t, err)
	if s.Task != "sst2" || s.Data != filepath.Join(dir, "rows.csv") || s.Verifier != "judge:"+filepath.Join(dir, "rubric.txt") || s.Test != "mine.csv" {
		t.Errorf("the task is %+v", s.Spec)
	}
	if s.Seed != 2 || s.BatchSize != 7 || s.GroupSize != 4 || s.KLWeight != 0.04 || s.Placement != "user" || s.Budget != "48h" {
		t.Errorf("the settings are %+v", s)
	}
}

func TestStepsAloneLiftAPresetsTimeLimit(t *testing.T) {
	if s, err := resolve("method=prl", "preset=paper", "steps=3"); err != nil || s.Budget != "" {
		t.Errorf("the budget is %q, %v", s.Budget, err)
	}
}

func TestAVariantLiesOverThePaper(t *testing.T) {
	s, err := resolve("method=per-problem", "preset=tightened")
	if must(t, err); s.Samples != 4 || s.BatchSize != 128 || s.GroupSize != 8 || *s.Steps != 60 {
		t.Errorf("%+v", s)
	}
	_, err = resolve("method=per-problem", "preset=loose")
	wantError(t, err, "choose from: paper, tightened")
}

func TestARunsSettingsResolveToThemselves(t *testing.T) {
	s := newScene(t, "method=prl", "preset=paper", "steps=1", "match_case=false", "think=false")
	s.run(t)
	again, err := Resolve(func(settings *Settings) error { return settings.LoadFile(filepath.Join(s.Out, "run.toml")) })
	must(t, err)
	if r, err := Stored(Config{Settings: again, Task: s.Task, Out: s.Out}); r == nil {
		t.Errorf("the run is not found again: %v", err)
	}
}
