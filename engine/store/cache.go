package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// formatVersion must change whenever package convert would write other bytes for the same source.
const formatVersion = "v1"

// cachePath gives the place of an entry in the cache.
func cachePath(entry string) (string, error) {
	root := os.Getenv("TIPSTER_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", unusableCache(err)
		}
		root = filepath.Join(user, "tipster")
	}
	return filepath.Abs(filepath.Join(root, formatVersion, entry))
}

func unusableCache(cause error) error {
	return fmt.Errorf("the model cache cannot be used: %w; set TIPSTER_CACHE to a folder that can be written", cause)
}

// cached returns the path of a model in the cache, and builds it first if it is missing or damaged.
// The entry's folder is its alone.
func cached(ctx context.Context, entry string, build func(out string) error) (string, error) {
	path, err := cachePath(entry)
	if err != nil || checkModel(path) == nil {
		return path, err
	}
	lockPath, err := cachePath(filepath.Join("locks", key(filepath.Dir(entry))))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(lockPath), 0o755); err != nil {
		return "", unusableCache(err)
	}
	lock := flock.New(lockPath, flock.SetPermissions(0o664))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); ctx.Err() != nil {
		_ = lock.Unlock() // in case it was taken just as the context ended
		return "", ctx.Err()
	} else if err != nil {
		return "", unusableCache(err)
	}
	defer func() { _ = lock.Unlock() }() // exiting releases it too
	if checkModel(path) == nil {         // another process built it meanwhile
		return path, nil
	}
	return path, rebuild(path, build)
}

// rebuild first clears away older conversions, and what a killed process left half written.
func rebuild(path string, build func(out string) error) error {
	dir := filepath.Dir(path)
	if err := os.RemoveAll(dir); err != nil {
		return unusableCache(err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return unusableCache(err)
	}
	err := build(path)
	if err != nil {
		_ = os.Remove(dir) // an empty folder would do no harm
	}
	return err
}

// key makes a file name from any text.
func key(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// fileState stands for a file's contents without reading them.
func fileState(absolutePath string, info fs.FileInfo) string {
	return fmt.Sprintf("%q %d %d\n", absolutePath, info.Size(), info.ModTime().UnixNano())
}
