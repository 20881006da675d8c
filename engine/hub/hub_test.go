package hub

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tipster/engine/hub/hubtest"
)

const weights = "model.safetensors"

var (
	files = map[string][]byte{
		"config.json": []byte("hello\n"),
		"README.md":   []byte("not needed"),
		weights:       bytes.Repeat([]byte("0123456789"), 10_000),
	}
	selection = Selection{
		Settings: []string{"config.json", "absent.json"},
		Weights:  func(string, []string) ([]string, error) { return []string{weights}, nil },
	}
)

func start(t *testing.T, intercept hubtest.Interceptor) (*Client, *hubtest.Hub) {
	server := hubtest.Start(t, files, intercept)
	return &Client{Endpoint: server.URL, CacheDir: t.TempDir(), Token: "hf_secret"}, server
}

// onWeights answers the first requests for the weights.
func onWeights(times int32, answer http.HandlerFunc) hubtest.Interceptor {
	var seen atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, weights) || seen.Add(1) > times {
			return false
		}
		answer(w, r)
		return true
	}
}

func sendHalf(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", fmt.Sprint(len(files[weights])))
	_, _ = w.Write(files[weights][:len(files[weights])/2])
	w.(http.Flusher).Flush()
}

func sendHalfAndStall(w http.ResponseWriter, r *http.Request) {
	sendHalf(w, r)
	<-r.Context().Done()
}

func wantDownload(t *testing.T, c *Client) string {
	t.Helper()
	dir, err := c.Download(t.Context(), hubtest.Name, selection)
	if err != nil {
		t.Error(err)
	}
	for _, name := range []string{"config.json", weights} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); !bytes.Equal(got, files[name]) {
			t.Errorf("%s has %d bytes, or the wrong ones: %v", name, len(got), err)
		}
	}
	return dir
}

// wantFailure also checks that nothing in the cache passes for the whole model.
func wantFailure(t *testing.T, c *Client, want string) {
	t.Helper()
	_, err := c.Download(t.Context(), hubtest.Name, selection)
	if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), hubtest.Name) || strings.Contains(err.Error(), c.Token) {
		t.Errorf("got %v; want the name and %q, and not the token", err, want)
	}
	wantNothingWhole(t, c)
}

func wantNothingWhole(t *testing.T, c *Client) {
	t.Helper()
	cache := newCache(c.CacheDir, hubtest.Name)
	for _, path := range []string{cache.mainRef(), cache.blob(hubtest.ID(weights, files[weights])), filepath.Join(cache.snapshot(hubtest.Commit), weights)} {
		if _, err := os.Lstat(path); err == nil {
			t.Errorf("%s was left behind", path)
		}
	}
}

func TestDownloadUsesTheSharedLayout(t *testing.T) {
	c, server := start(t, nil)
	var done, total int64
	c.Progress = func(_ string, d, t int64) { done, total = d, t }
	dir := wantDownload(t, c)

	root := filepath.Join(c.CacheDir, "models--owner--model")
	ref, _ := os.ReadFile(filepath.Join(root, "refs", "main"))
	link, _ := os.Readlink(filepath.Join(dir, "config.json"))
	const helloID = "ce013625030ba8dba906f756967f9e9ca394464a" // echo hello | git hash-object --stdin
	if string(ref) != hubtest.Commit || dir != filepath.Join(root, "snapshots", hubtest.Commit) || link != "../../blobs/"+helloID {
		t.Errorf("ref %q, folder %s, link %s", ref, dir, link)
	}
	if size := int64(len(files[weights])); done != size || total != size {
		t.Errorf("progress ended at %d of %d", done, total)
	}
	if server.Requests("README.md") != 0 {
		t.Error("a file that is not needed was downloaded")
	}
}

func TestCachedFilesAreUsed(t *testing.T) {
	c, server := start(t, nil)
	dir := wantDownload(t, c)
	if err := os.RemoveAll(dir); err != nil { // a new commit finds only the blobs
		t.Fatal(err)
	}
	wantDownload(t, c)
	if got := server.Requests(weights); got != 1 {
		t.Errorf("the weights were requested %d times", got)
	}

	before := server.Requests("")
	c.Offline = true
	wantDownload(t, c)
	if server.Requests("") != before {
		t.Error("the hub was asked while offline")
	}

	c.Offline = false
	server.Close()
	wantDownload(t, c)

	if err := os.Remove(newCache(c.CacheDir, hubtest.Name).blob(hubtest.ID(weights, files[weights]))); err != nil {
		t.Fatal(err)
	}
	if _, err := c.Download(t.Context(), hubtest.Name, selection); err == nil || !strings.Contains(err.Error(), "lacks "+weights) {
		t.Errorf("a cached copy with no weights gave %v", err)
	}
}

func TestDamagedCachedFileIsReplaced(t *testing.T) {
	c, _ := start(t, nil)
	if err := os.WriteFile(filepath.Join(wantDownload(t, c), weights), make([]byte, len(files[weights])), 0o644); err != nil {
		t.Fatal(err)
	}
	wantDownload(t, c)
}

func TestCutDownloadResumes(t *testing.T) {
	var ranges atomic.Value
	cut := onWeights(1, sendHalf)
	c, _ := start(t, func(w http.ResponseWriter, r *http.Request) bool {
		ranges.Store(r.Header.Get("Range"))
		return cut(w, r)
	})
	wantDownload(t, c)
	if got := ranges.Load(); got != "bytes=50000-" {
		t.Errorf("the second request asked for %q", got)
	}
}

func TestFailedDownloadLeavesNothingWhole(t *testing.T) {
	for name, c := range map[string]struct {
		times  int32
		answer http.HandlerFunc
		want   string
	}{
		"cut":     {2, sendHalf, "unexpected EOF"},
		"stalled": {2, sendHalfAndStall, "sent nothing for"},
		"silent":  {1, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "sent nothing for"},
		"short":   {2, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("01")) }, "only 2 of 100000"},
		"wrong":   {1, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 200_000)) }, "checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client, _ := start(t, onWeights(c.times, c.answer))
			client.Timeout = time.Second
			wantFailure(t, client, c.want)
			wantDownload(t, client)
		})
	}
}

func TestInterruptedDownload(t *testing.T) {
	c, _ := start(t, onWeights(1, sendHalfAndStall))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	c.Progress = func(file string, _, _ int64) {
		if file == weights {
			interrupt()
		}
	}
	if _, err := c.Download(ctx, hubtest.Name, selection); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantNothingWhole(t, c)
	wantDownload(t, c)
}

func TestConcurrentDownloadsFetchOnce(t *testing.T) {
	c, server := start(t, nil)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { wantDownload(t, c) })
	}
	group.Wait()
	if got := server.Requests(weights); got != 1 {
		t.Errorf("the weights were requested %d times", got)
	}
}

func TestTokenGoesOnlyToTheHub(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "" {
			t.Errorf("the other server was sent %q", got)
		}
		_, _ = w.Write(files[weights])
	}))
	defer storage.Close()
	c, _ := start(t, onWeights(9, func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer hf_secret" {
			t.Errorf("the hub was sent %q", got)
		}
		http.Redirect(w, r, storage.URL+"/blob?signature=hf_secret", http.StatusFound)
	}))
	wantDownload(t, c)

	storage.Close()
	c.CacheDir = t.TempDir()
	wantFailure(t, c, "cannot be reached")
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		status           int
		code, body, want string
	}{
		{404, "", "", "check the spelling"},
		{401, "RepoNotFound", "bad token hf_secret", "HF_TOKEN"},
		{403, "GatedRepo", "", "accept its terms"},
		{503, "", "", "HTTP 503"},
		{200, "", "<html>Sign in to the Wi-Fi</html>", "not a hub's"},
		{200, "", `{"sha": "../../elsewhere"}`, "not a hub's"},
	} {
		client, _ := start(t, func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("X-Error-Code", c.code)
			http.Error(w, c.body, c.status)
			return true
		})
		wantFailure(t, client, c.want)
	}

	c, server := start(t, nil)
	server.Close()
	wantFailure(t, c, "check the network")
	c.Endpoint = "no-scheme"
	wantFailure(t, c, "HF_ENDPOINT is not")
	c.Offline = true
	wantFailure(t, c, "--offline")
}

func TestRefusedModelCostsNoWeights(t *testing.T) {
	c, server := start(t, nil)
	refusal := errors.New("refused")
	_, err := c.Download(t.Context(), hubtest.Name, Selection{Weights: func(_ string, listed []string) ([]string, error) {
		if !slices.Equal(listed, []string{"README.md", "config.json", weights}) {
			t.Errorf("the listing is %v", listed)
		}
		return nil, refusal
	}})
	if !errors.Is(err, refusal) || server.Requests(weights) != 0 {
		t.Errorf("got %v, after %d requests for the weights", err, server.Requests(weights))
	}
}

func TestServerCannotChoosePaths(t *testing.T) {
	const climb = "../../../../escaped"
	for name, entry := range map[string]string{
		"file name": fmt.Sprintf(`[{"type": "file", "path": %q, "oid": %q}]`, climb, hubtest.ID("", nil)),
		"checksum":  fmt.Sprintf(`[{"type": "file", "path": "config.json", "oid": %q}]`, climb),
	} {
		c, _ := start(t, func(w http.ResponseWriter, r *http.Request) bool {
			if strings.Contains(r.URL.Path, "/tree/") {
				_, _ = w.Write([]byte(entry))
				return true
			}
			return false
		})
		parent := c.CacheDir
		c.CacheDir = filepath.Join(parent, "a", "b", "c")
		_, err := c.Download(t.Context(), hubtest.Name, Selection{
			Settings: []string{"config.json"},
			Weights:  func(string, []string) ([]string, error) { return []string{climb}, nil },
		})
		if written, _ := os.ReadDir(parent); err == nil || len(written) > 0 {
			t.Errorf("%s: got %v, and %v was written", name, err, written)
		}
	}
}

func TestIsName(t *testing.T) {
	for name, want := range map[string]bool{
		"Qwen/Qwen2.5-0.5B": true, "a_b/c": true,
		"gpt2": false, "./foo": false, "../foo": false, "/a/b": false, "a/b/c": false, "a/": false, "~/a": false, "a--b/c": false, "a/b c": false,
	} {
		if IsName(name) != want {
			t.Errorf("IsName(%q) = %t", name, !want)
		}
	}
}
