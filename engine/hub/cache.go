package hub

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// cache is one model's part of the hub's cache:
//
//	models--OWNER--NAME/blobs/ID                a file's contents
//	models--OWNER--NAME/snapshots/COMMIT/FILE   a link to its blob
//	models--OWNER--NAME/refs/main               the commit last downloaded
//	.locks/models--OWNER--NAME/ID.lock          held while a blob is written
type cache struct {
	name, dir, locks string
}

func newCache(root, name string) cache {
	folder := "models--" + strings.Replace(name, "/", "--", 1)
	return cache{name: name, dir: filepath.Join(root, folder), locks: filepath.Join(root, ".locks", folder)}
}

func (c cache) blob(id string) string         { return filepath.Join(c.dir, "blobs", id) }
func (c cache) lock(id string) string         { return filepath.Join(c.locks, id+".lock") }
func (c cache) snapshot(commit string) string { return filepath.Join(c.dir, "snapshots", commit) }
func (c cache) mainRef() string               { return filepath.Join(c.dir, "refs", "main") }

func (c cache) makeFolders(commit string) error {
	for _, dir := range []string{c.blob(""), c.locks, c.snapshot(commit), filepath.Dir(c.mainRef())} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return fmt.Errorf("%w; set HF_HOME to a folder that can be written", err)
		}
	}
	return nil
}

func (c cache) link(commit, file, id string) error {
	return renameio.Symlink(filepath.Join("..", "..", "blobs", id), filepath.Join(c.snapshot(commit), file))
}

func (c cache) setMain(commit string) error {
	return renameio.WriteFile(c.mainRef(), []byte(commit), 0o644)
}

// cached returns the folder last downloaded, or an error that ends with why it cannot be downloaded now.
func (c cache) cached(want Selection, whyNotDownload error) (string, error) {
	ref, _ := os.ReadFile(c.mainRef()) // if unreadable, it fails the pattern
	commit := strings.TrimSpace(string(ref))
	entries, err := os.ReadDir(c.snapshot(commit))
	if !commitPattern.MatchString(commit) || err != nil {
		return "", fmt.Errorf("%s is neither a local path nor in the cache, and %w", c.name, whyNotDownload)
	}
	dir := c.snapshot(commit)
	var files []string
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(dir, entry.Name())); err == nil { // not a link to a deleted blob
			files = append(files, entry.Name())
		}
	}
	weights, err := want.Weights(dir, files)
	if err != nil {
		return "", fmt.Errorf("the cached copy of %s cannot be used (%w), and %w", c.name, err, whyNotDownload)
	}
	for _, file := range weights {
		if !slices.Contains(files, file) {
			return "", fmt.Errorf("the cached copy of %s lacks %s, and %w", c.name, file, whyNotDownload)
		}
	}
	return dir, nil
}
