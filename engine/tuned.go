package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"tipster/engine/merge"
	"tipster/lm"
)

// SaveTuned writes what m has become under one of its learners: a LoRA adapter of the original base
// model, which takes in any adapter that is merged into m. It replaces path by rename. The file names
// its base, so Open takes it as a model. The same weights give the same bytes.
func (m *Model) SaveTuned(learner lm.Learner, path string) error {
	scratch, err := os.MkdirTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	defer func() { _ = os.RemoveAll(scratch) }() // what was saved is whole either way
	latest := filepath.Join(scratch, "latest.gguf")
	if err := learner.Save(latest); err != nil {
		return err
	}
	return merge.Stack(path, m.base, m.merged, latest)
}

// OpenTuned loads the model of a file that SaveTuned wrote, on m's device and with its options. It is
// the model that Open gives for that file, or for its run. The caller closes it, before or after m.
func (m *Model) OpenTuned(ctx context.Context, path string) (*Model, error) {
	if _, err := os.Stat(path); err != nil { // or it could be taken for a hub name
		return nil, err
	}
	tuned, err := openAt(ctx, path, m.key.placement, m.options)
	if err == nil && tuned.merged == nil {
		tuned.Close()
		return nil, fmt.Errorf("%s is a whole model, not a tuned adapter", path)
	}
	return tuned, err
}
