package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// maxAttempts bounds the requests for one file. Only one that brought new bytes is followed by another.
const maxAttempts = 8

var errChecksum = errors.New("what arrived does not match the hub's checksum, and was thrown away; try again, and check any proxy or HF_ENDPOINT")

// fetch puts one checked file in the snapshot.
func (c *Client) fetch(ctx context.Context, cache cache, repo repository, name string) error {
	file, listed := repo.files[name]
	if !listed {
		return errors.New("the model needs this file, but the hub does not list it; use another model")
	}
	if !idPattern.MatchString(file.id) {
		return errors.New("the hub gives no checksum for it; if the model is gated, accept its terms and set HF_TOKEN")
	}
	if file.matches(filepath.Join(cache.snapshot(repo.commit), name)) {
		return nil
	}
	if err := cache.makeFolders(repo.commit); err != nil {
		return err
	}
	lock := flock.New(cache.lock(file.id), flock.SetPermissions(0o664))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }() // exiting releases it too

	if blob := cache.blob(file.id); !file.matches(blob) {
		t := transfer{client: c, name: name, file: file, path: "/" + repo.name + "/resolve/" + repo.commit + "/" + url.PathEscape(name)}
		if err := t.saveAs(ctx, blob); err != nil {
			return err
		}
	}
	return cache.link(repo.commit, name, file.id)
}

// matches reports whether the file at path can be read and has these contents.
func (r remoteFile) matches(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // only read
	sum := sha256.New()
	if len(r.id) == hex.EncodedLen(sha1.Size) {
		sum = sha1.New()
		sum.Write(fmt.Appendf(nil, "blob %d\x00", r.size))
	}
	_, err = io.Copy(sum, file)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == r.id
}

// transfer is the download of one file.
type transfer struct {
	client     *Client
	name, path string
	file       remoteFile
	partial    *os.File
	done       int64
}

func (t *transfer) saveAs(ctx context.Context, blob string) (err error) {
	if t.partial, err = os.OpenFile(blob+".incomplete", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644); err != nil {
		return err
	}
	if err := cmp.Or(t.complete(ctx), t.partial.Sync(), t.partial.Close()); err != nil {
		return err
	}
	if !t.file.matches(t.partial.Name()) {
		return errors.Join(errChecksum, os.Remove(t.partial.Name()))
	}
	return os.Rename(t.partial.Name(), blob)
}

// complete adds what the partial file lacks.
func (t *transfer) complete(ctx context.Context) (err error) {
	if t.done, err = t.partial.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	for attempt := 1; t.done < t.file.size; attempt++ {
		before := t.done
		err := t.client.get(ctx, t.path, t.done, t.receive)
		if err != nil && (!errors.Is(err, errUnreachable) || t.done <= before || attempt == maxAttempts) {
			return err
		}
	}
	return nil
}

func (t *transfer) receive(response *http.Response) error {
	if response.StatusCode != http.StatusPartialContent { // the server starts again from the top
		if err := t.partial.Truncate(0); err != nil {
			return err
		}
		t.done = 0
	}
	_, err := io.Copy(t, io.LimitReader(response.Body, t.file.size-t.done))
	if err == nil && t.done < t.file.size {
		return unreachable(fmt.Errorf("it sent only %d of %d bytes", t.done, t.file.size))
	}
	return err
}

func (t *transfer) Write(b []byte) (int, error) {
	n, err := t.partial.Write(b)
	if t.done += int64(n); t.client.Progress != nil {
		t.client.Progress(t.name, t.done, t.file.size)
	}
	return n, err
}
