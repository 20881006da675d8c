package teach

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"tipster/eval"
	"tipster/journal"
	"tipster/lm"
	"tipster/run"
)

const noCheckpoint = -1

func checkpointFile(step int) string {
	return filepath.Join(run.CheckpointDir, fmt.Sprintf("student-%d.gguf", step))
}

func (l *lesson) checkpointPath(step int) string { return l.folder.Path(checkpointFile(step)) }

// checkpoint saves the adapter, but not in a replay, where it may be ahead of the step. The checkpoint
// before stays too: a run with a raised budget goes back to it.
func (l *lesson) checkpoint(ctx context.Context) error {
	before, path := l.checkpointPath(l.tuning.checkpoint), l.checkpointPath(l.env.Step)
	_, err := journal.Keep(ctx, l.journal, "checkpoint", func(context.Context) (bool, error) {
		if err := l.folder.WriteWith(checkpointFile(l.env.Step), l.saveAdapter); err != nil {
			return false, err
		}
		err := l.deploy(copyOf(path))
		saved, _ := os.ReadDir(filepath.Dir(path))
		for _, entry := range saved {
			if old := filepath.Join(filepath.Dir(path), entry.Name()); filepath.Ext(old) == ".gguf" && old != path && old != before {
				err = errors.Join(err, os.Remove(old))
			}
		}
		return true, err
	})
	if err == nil {
		l.tuning.checkpoint = l.env.Step
	}
	return err
}

func (l *lesson) saveAdapter(path string) error {
	return l.tuning.student.SaveTuned(l.tuning.learner, path)
}

func copyOf(source string) func(string) error {
	return func(path string) error {
		adapter, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		return os.WriteFile(path, adapter, 0o666)
	}
}

// deploy makes the folder a usable model. The adapter comes last, so that it is never ahead of its rows.
func (l *lesson) deploy(save func(path string) error) error {
	err := errors.Join(l.folder.Write(run.TrainedRowsFile, l.tuning.seen.text()), l.writeCandidates(nil, eval.Standings{}), l.writePolicy(l.evaluator.Base()))
	if err != nil {
		return err
	}
	return l.folder.WriteWith(run.StudentAdapterFile, save)
}

// exportTuned deploys the checkpoint. A run that cause has stopped deploys the adapter as it stands,
// where no validation loss has vouched for another.
func (l *lesson) exportTuned(cause error) error {
	unrivalled := l.tuning.checkpoint == noCheckpoint || l.trained().Loss == nil
	switch {
	case unrivalled && l.learner != nil && l.progress.Step > 0 && !errors.Is(cause, lm.ErrNotFinite):
		return l.deploy(l.saveAdapter)
	case l.tuning.checkpoint != noCheckpoint:
		return l.deploy(copyOf(l.checkpointPath(l.tuning.checkpoint)))
	}
	return nil
}
