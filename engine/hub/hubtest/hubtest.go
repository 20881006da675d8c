// Package hubtest serves a model on loopback as the Hugging Face hub would, for tests.
package hubtest

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// The one model that a Hub has.
const (
	Name   = "owner/model"
	Commit = "0123456789abcdef0123456789abcdef01234567"
)

// Hub is a running server.
type Hub struct {
	*httptest.Server

	mu        sync.Mutex
	requested []string
}

// Interceptor answers a request in the hub's place by returning true.
type Interceptor func(http.ResponseWriter, *http.Request) bool

// Start serves the files until the test ends. intercept may be nil.
func Start(t *testing.T, files map[string][]byte, intercept Interceptor) *Hub {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/api/models/"+Name+"/revision/main", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"sha": %q}`, Commit)
	})
	mux.HandleFunc("/api/models/"+Name+"/tree/"+Commit, func(w http.ResponseWriter, r *http.Request) {
		names := slices.Sorted(maps.Keys(files))
		page, _ := strconv.Atoi(r.FormValue("cursor")) // of one file each
		if page+1 < len(names) {
			w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?cursor=%d>; rel="next"`, r.Host, r.URL.Path, page+1))
		}
		name := names[page]
		entry := fmt.Sprintf(`"oid": %q`, ID(name, files[name]))
		if isLarge(name) {
			entry = fmt.Sprintf(`"oid": %q, "lfs": {%s}`, Commit, entry)
		}
		_, _ = fmt.Fprintf(w, `[{"type": "file", "path": %q, "size": %d, %s}]`, name, len(files[name]), entry)
	})
	mux.HandleFunc("/"+Name+"/resolve/"+Commit+"/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(files[r.PathValue("file")]))
	})
	h := &Hub{}
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		h.requested = append(h.requested, r.URL.Path)
		h.mu.Unlock()
		if intercept == nil || !intercept(w, r) {
			mux.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(h.Close)
	return h
}

// Requests counts the requests so far whose path ends with suffix.
func (h *Hub) Requests(suffix string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	count := 0
	for _, path := range h.requested {
		if strings.HasSuffix(path, suffix) {
			count++
		}
	}
	return count
}

// ID is the checksum by which the hub knows a file.
func ID(name string, contents []byte) string {
	if isLarge(name) {
		return fmt.Sprintf("%x", sha256.Sum256(contents))
	}
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(contents), contents)))
}

func isLarge(name string) bool { return strings.HasSuffix(name, ".safetensors") }
