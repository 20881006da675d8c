package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"tipster/lm"
	"tipster/run"
	"tipster/task"
	"tipster/teach"
	"tipster/verifier"
)

// ownSettings are those of a run's own test, with the flags applied over them.
func ownSettings(c *cli.Context, learned *teach.Learned) (teach.Settings, error) {
	if c.IsSet("input") || c.IsSet("target") {
		return teach.Settings{}, errors.New("--input and --target name columns of a file; give --data FILE too, or leave them out")
	}
	s := learned.Reusable()
	s.Student, s.Judge = "", ""
	if c.IsSet("student") {
		s.Precision = ""
	}
	// A run's folder may be a stranger's.
	hasCommand := verifier.Kind(s.Verifier) == "exec"
	if hasCommand {
		s.Verifier = ""
	}
	if err := applyFlags(c, taskFlags(), &s); err != nil {
		return s, err
	}
	if hasCommand && s.Verifier == "" {
		return s, fmt.Errorf("the run in %s is scored by a program, %q, and no command is taken from a run's folder; if you trust it, give it as --verifier", learned.Dir, learned.Settings.Verifier)
	}
	if s.Verifier != learned.Settings.Verifier {
		s.Metric = c.String("metric")
	}
	return s, s.Validate()
}

// borrowModel gives the user's choice of a model, or else the run's. No server is taken from a run's
// folder, since it would be sent the user's rows.
func borrowModel(role, chosen, ofRun, dir string) (string, error) {
	if chosen == "" && lm.IsEndpoint(ofRun) {
		return "", fmt.Errorf("the %s of the run in %s is a server, %q, and none is taken from a run's folder; if you trust it, give it as --%[1]s", role, dir, ofRun)
	}
	return cmp.Or(chosen, ofRun), nil
}

// ownTask is a run's task, on the splits that were saved with it.
func ownTask(spec task.Spec, dir string) (*task.Task, error) {
	t, err := task.Describe(spec)
	if err != nil {
		return nil, fmt.Errorf("the task of the run in %s: %w", dir, err)
	}
	for _, split := range splitsOf(t) {
		err := teach.ReadSplit(dir, split.name, func(e task.Example) { *split.examples = append(*split.examples, e) })
		if err != nil {
			return nil, errors.Join(err, t.Close())
		}
	}
	return t, nil
}

func splitPath(dir, split string) string { return filepath.Join(dir, run.SplitFile(split)) }

// testedRows is how many test rows a run had the budget for, or 0 if it has no result.
func testedRows(dir string) int {
	var result struct{ N int }
	if run.ReadJSON(dir, run.ResultFile, &result) != nil {
		return 0
	}
	return max(0, result.N)
}
