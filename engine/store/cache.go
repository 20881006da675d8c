package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"tipster/engine/hub"
)

// formatVersion must change whenever package convert or merge would write other bytes for the same source.
const formatVersion = "v1"

// Folder is where converted models are kept.
func Folder() (string, error) {
	if folder := os.Getenv("TIPSTER_CACHE"); folder != "" {
		return folder, nil
	}
	if os.Getenv("HOME") == "" && os.Getenv("XDG_CACHE_HOME") == "" {
		if home := hub.Home(); unix.Access(home, unix.W_OK) == nil {
			return filepath.Join(home, ".cache", "tipster"), nil
		}
		return temporaryFolder()
	}
	user, err := os.UserCacheDir()
	if err != nil {
		return "", unusableCache(err)
	}
	return filepath.Join(user, "tipster"), nil
}

// temporaryFolder serves an account with no home. Whoever else could write to it could swap a model.
func temporaryFolder() (string, error) {
	folder := filepath.Join(os.TempDir(), fmt.Sprint("tipster-", os.Geteuid()))
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", unusableCache(err)
	}
	var stat unix.Stat_t
	if unix.Lstat(folder, &stat) != nil || int(stat.Uid) != os.Geteuid() || stat.Mode&(unix.S_IFMT|0o077) != unix.S_IFDIR {
		return "", unusableCache(fmt.Errorf("%s is not a folder of this user's alone", folder))
	}
	return folder, nil
}

// cachePath gives the place of an entry in the cache.
func cachePath(entry string) (string, error) {
	root, err := Folder()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(root, formatVersion, entry))
}

// Remember returns what compute gave for this kind and subject, now or in an earlier process. The
// cache only saves time here, so its failures are ignored, and what is damaged is computed again.
func Remember[Value any](kind, subject string, compute func() (Value, error)) (Value, error) {
	var value Value
	memo, memoErr := cachePath(filepath.Join(kind, key(subject)))
	if known, _ := os.ReadFile(memo); len(known) > sha256.Size {
		sum, encoded := known[:sha256.Size], known[sha256.Size:]
		if sha256.Sum256(encoded) == [sha256.Size]byte(sum) && gob.NewDecoder(bytes.NewReader(encoded)).Decode(&value) == nil {
			return value, nil
		}
	}
	value, err := compute()
	var encoded bytes.Buffer
	if err == nil && memoErr == nil && gob.NewEncoder(&encoded).Encode(value) == nil && os.MkdirAll(filepath.Dir(memo), 0o755) == nil {
		sum := sha256.Sum256(encoded.Bytes())
		_ = renameio.WriteFile(memo, append(sum[:], encoded.Bytes()...), 0o644)
	}
	return value, err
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
	lock, err := folderLock(filepath.Dir(entry))
	if err != nil {
		return "", err
	}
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

// folderLock is held by whoever writes or removes a folder of the cache.
func folderLock(folder string) (*flock.Flock, error) {
	path, err := cachePath(filepath.Join("locks", key(folder)))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, unusableCache(err)
	}
	return flock.New(path, flock.SetPermissions(0o664)), nil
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
