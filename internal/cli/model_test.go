package cli

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

func TestPullWritesAModelThatAnswersAlike(t *testing.T) {
	out := filepath.Join(t.TempDir(), "tiny.gguf")
	got := decode[map[string]string](t, tipster(t, "pull", tiny, "--out", out, "--json").succeeds().stdout)
	if sum := fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(t, out)))); got["path"] != out || got["sha256"] != sum {
		t.Errorf("got %v, want %s with SHA-256 %s", got, out, sum)
	}
	want := generate(t, threeForms, "--token-ids").succeeds().stdout
	generate(t, threeForms, "--token-ids", "--model", out, "--offline", "--threads", "1", "--device", "cpu").succeeds(want)
}

func TestBadModelFiles(t *testing.T) {
	whole := readFile(t, strings.TrimSpace(tipster(t, "pull", tiny).succeeds().stdout))
	for name, path := range map[string]string{
		"missing":               filepath.Join(t.TempDir(), "absent.gguf"),
		"empty":                 writeFile(t, "empty.gguf", ""),
		"cut in its header":     writeFile(t, "header.gguf", whole[:100]),
		"cut in its weights":    writeFile(t, "weights.gguf", whole[:len(whole)-100]),
		"not a model":           writeFile(t, "page.gguf", "<html>Sign in to download</html>"),
		"a folder of no model":  t.TempDir(),
		"an unknown randomness": "random:huge-llama",
	} {
		t.Run(name, func(t *testing.T) {
			named := strings.TrimPrefix(path, "random:")
			tipster(t, "pull", path).fails(named)
			generate(t, threeForms, "--model", path).fails(named)
			generate(t, threeForms, "--adapter", path).fails(named)
		})
	}
}

func TestBadEngineSettings(t *testing.T) {
	generate(t, threeForms, "--device", "abacus").fails("abacus")
	generate(t, threeForms, "--set", "precision=rough").fails("rough")
}

func TestHubFailures(t *testing.T) {
	hub := httptest.NewServer(http.NotFoundHandler())
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_HUB_OFFLINE", "")

	tipster(t, "pull", "nobody/nothing").fails("nobody/nothing")
	tipster(t, "pull", "nobody/nothing", "--offline").fails("nobody/nothing", "offline")
	hub.Close()
	tipster(t, "pull", "nobody/nothing").fails("nobody/nothing", strings.TrimPrefix(hub.URL, "http://"))
}
