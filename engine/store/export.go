package store

import (
	"context"
	"fmt"
	"io"
	"os"

	"tipster/internal/whole"
)

// Export copies a model to out, which it replaces by rename: a failure leaves what was there.
func Export(m Model, out string) error {
	if info, err := os.Stat(out); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; give a file name, such as model.gguf", out)
	}
	for what, path := range map[string]string{"base model": m.basePath, "adapter": m.adapterPath} {
		if sameFile(path, out) {
			return fmt.Errorf("%s is the run's %s, which the run still needs; give another file name", out, what)
		}
	}
	source, err := os.Open(m.Path)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }() // only read
	if err := replace(out, source); err != nil {
		return fmt.Errorf("writing %s: %w; check that its folder exists, can be written and has room", out, err)
	}
	return nil
}

// FileHash is the SHA-256 of the model's file, and so of its exported copy.
func (m Model) FileHash(ctx context.Context, opts Options) (string, error) {
	if !m.Tuned() {
		return m.SHA256, nil
	}
	return checksum(ctx, m.Path, opts.reporter("hashing the merged model"))
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func replace(path string, contents io.Reader) error {
	return whole.Write(path, func(file *os.File) error {
		_, err := io.Copy(file, contents)
		return err
	})
}
