// Package hub downloads models from the Hugging Face hub into the cache that Hugging Face's own
// tools use, in their layout, so that neither downloads what the other has.
//
// A file gets its name only once its checksum is right. An interrupted download is taken up where it
// stopped, and any number of processes may download at once.
package hub

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Client downloads from one hub into one cache.
type Client struct {
	Endpoint string
	Token    string // sent to the Endpoint's own host, and to no other
	CacheDir string
	Offline  bool
	Timeout  time.Duration                        // the longest wait for the next byte
	Progress func(file string, done, total int64) // may be nil
}

// Selection says which of a model's files to download.
type Selection struct {
	// Settings come first. Those that the model lacks are skipped.
	Settings []string
	// Weights sees the folder with the settings in it and the names of all the model's files. It
	// names the files to add, or refuses the model.
	Weights func(dir string, files []string) ([]string, error)
}

var namePattern = regexp.MustCompile(`^\w[\w.-]{0,95}/\w[\w.-]{0,95}$`)

// IsName reports whether name has the form owner/name.
func IsName(name string) bool {
	return namePattern.MatchString(name) && !strings.Contains(name, "--") && !strings.Contains(name, "..")
}

// Download returns a folder with the selected files of a model's main branch. Offline, or when the
// hub cannot be reached, it returns the cached copy if that is whole.
func (c *Client) Download(ctx context.Context, name string, want Selection) (string, error) {
	if !IsName(name) {
		return "", fmt.Errorf("%q is not a hub name; write it as owner/name", name)
	}
	cache := newCache(c.CacheDir, name)
	if c.Offline {
		return cache.cached(want, errors.New("downloads are turned off; run once without --offline and HF_HUB_OFFLINE"))
	}
	repo, err := c.list(ctx, name)
	if errors.Is(err, errUnreachable) {
		return cache.cached(want, err)
	} else if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}

	dir, files := cache.snapshot(repo.commit), repo.names()
	settings := slices.DeleteFunc(slices.Clone(want.Settings), func(file string) bool { return !slices.Contains(files, file) })
	if err := c.fetchAll(ctx, cache, repo, settings); err != nil {
		return "", err
	}
	weights, err := want.Weights(dir, files)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if err := c.fetchAll(ctx, cache, repo, weights); err != nil {
		return "", err
	}
	return dir, cache.setMain(repo.commit)
}

func (c *Client) fetchAll(ctx context.Context, cache cache, repo repository, files []string) error {
	for _, file := range files {
		if err := c.fetch(ctx, cache, repo, file); err != nil {
			return fmt.Errorf("%s: downloading %s: %w", repo.name, file, err)
		}
	}
	return nil
}
