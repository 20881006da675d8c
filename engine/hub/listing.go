package hub

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
)

// repository is the files at the top of a model, at one commit.
type repository struct {
	name, commit string
	files        map[string]remoteFile
}

func (r repository) names() []string { return slices.Sorted(maps.Keys(r.files)) }

type remoteFile struct {
	size int64
	id   string // SHA-256 for a large file, git's object id for a small one
}

// What the server says becomes part of a path only if it matches one of these.
var (
	commitPattern = regexp.MustCompile(`^[0-9a-f]{40}$`)
	idPattern     = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	filePattern   = regexp.MustCompile(`^\w[\w .+=-]*$`)
)

var nextPagePattern = regexp.MustCompile(`<[^>?]*(\?[^>]*)>;\s*rel="next"`)

const (
	maxPages    = 100
	maxPageSize = 32 << 20
)

var errNotAHub = errors.New("its answer is not a hub's")

func (c *Client) list(ctx context.Context, name string) (repository, error) {
	api := "/api/models/" + name
	var revision struct{ SHA string }
	if _, err := getJSON(ctx, c, api+"/revision/main", &revision); err != nil {
		return repository{}, err
	}
	if !commitPattern.MatchString(revision.SHA) {
		return repository{}, unreachable(errNotAHub)
	}
	repo := repository{name: name, commit: revision.SHA, files: map[string]remoteFile{}}
	var query string
	for range maxPages {
		var entries []struct {
			Type, Path, OID string
			Size            int64
			LFS             *struct{ OID string }
		}
		var err error
		if query, err = getJSON(ctx, c, api+"/tree/"+repo.commit+query, &entries); err != nil {
			return repo, err
		}
		for _, entry := range entries {
			if entry.LFS != nil {
				entry.OID = entry.LFS.OID
			}
			if entry.Type == "file" && filePattern.MatchString(entry.Path) {
				repo.files[entry.Path] = remoteFile{size: entry.Size, id: entry.OID}
			}
		}
		if query == "" {
			return repo, nil
		}
	}
	return repo, unreachable(errNotAHub)
}

// getJSON returns the query that gives the next page, if there is one.
func getJSON[T any](ctx context.Context, c *Client, path string, into *T) (next string, err error) {
	err = c.get(ctx, path, 0, func(response *http.Response) error {
		if link := nextPagePattern.FindStringSubmatch(response.Header.Get("Link")); link != nil {
			next = link[1]
		}
		page, err := io.ReadAll(io.LimitReader(response.Body, maxPageSize))
		if err == nil && json.Unmarshal(page, into) != nil {
			return unreachable(errNotAHub)
		}
		return err
	})
	return next, err
}
