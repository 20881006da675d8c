package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tipster/engine/convert/converttest"
	"tipster/engine/gguf"
	"tipster/engine/hub/hubtest"
)

// isolate gives the test empty caches, an empty working folder, and a hub that has the model.
func isolate(t *testing.T, m *converttest.Model) *hubtest.Hub {
	server := hubtest.Start(t, m.Files(), nil)
	for variable, value := range map[string]string{
		"TIPSTER_CACHE": t.TempDir(), "HF_HOME": t.TempDir(), "HF_ENDPOINT": server.URL,
		"HF_HUB_CACHE": "", "HF_HUB_OFFLINE": "", "HF_TOKEN": "", "HF_TOKEN_PATH": "",
	} {
		t.Setenv(variable, value)
	}
	t.Chdir(t.TempDir())
	return server
}

// resolve also checks the hash, and returns the steps that were reported.
func resolve(t *testing.T, name string) (Model, []string) {
	t.Helper()
	var steps []string
	m, err := Resolve(t.Context(), name, Options{Progress: func(what string, _, _ int64) { steps = append(steps, what) }})
	if err != nil {
		t.Error(err)
	}
	if data, _ := os.ReadFile(m.Path); m.SHA256 != fmt.Sprintf("%x", sha256.Sum256(data)) {
		t.Errorf("%s does not have the hash %s", m.Path, m.SHA256)
	}
	return m, slices.Compact(steps)
}

func wantRefusal(t *testing.T, name string, opts Options, want string) {
	t.Helper()
	if _, err := Resolve(t.Context(), name, opts); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%q gave %v, want %q", name, err, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeGGUF(t *testing.T, path, kind string, elements int) {
	t.Helper()
	w := gguf.NewWriter()
	w.SetString("general.architecture", "llama")
	w.SetString("general.type", kind)
	w.AddTensor("weight", gguf.F32, []int{elements}, func(out io.Writer) error {
		_, err := out.Write(make([]byte, 4*elements))
		return err
	})
	must(t, w.WriteFile(path))
}

func TestHubModelIsFetchedOnce(t *testing.T) {
	source := converttest.Llama()
	source.Shards = 2
	server := isolate(t, source)
	wantRefusal(t, hubtest.Name, Options{Offline: true}, "--offline")
	if server.Requests("") > 0 {
		t.Error("the hub was asked while offline")
	}

	first, steps := resolve(t, hubtest.Name)
	if !slices.Contains(steps, "downloading model-2.safetensors") || !slices.Contains(steps, "converting "+hubtest.Name) {
		t.Errorf("the steps were %q", steps)
	}
	requests := server.Requests("")
	if again, steps := resolve(t, hubtest.Name); again != first || len(steps) > 0 {
		t.Errorf("the second time gave %v after %q", again, steps)
	}

	t.Setenv("TIPSTER_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "1")
	fromHubCache, _ := resolve(t, hubtest.Name)
	fromFolder, _ := resolve(t, source.Write(t))
	if fromHubCache.SHA256 != first.SHA256 || fromFolder.SHA256 != first.SHA256 {
		t.Error("one model converts to different files")
	}
	if server.Requests("") != requests {
		t.Error("the hub was asked about a cached model")
	}
}

func TestUnsupportedHubModelCostsNoWeights(t *testing.T) {
	source := converttest.Llama()
	source.Replace("config.json", "Llama", "Gemma")
	server := isolate(t, source)
	wantRefusal(t, hubtest.Name, Options{}, "GemmaForCausalLM")
	wantRefusal(t, "owner/mistyped", Options{}, "check the spelling")
	if server.Requests(".safetensors") > 0 {
		t.Error("the weights were downloaded")
	}
}

func TestChangedFolderIsConvertedAgain(t *testing.T) {
	isolate(t, converttest.Llama())
	dir := converttest.Llama().Write(t)
	first, _ := resolve(t, dir)
	must(t, os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o644))
	if again, steps := resolve(t, dir); again != first || len(steps) > 0 {
		t.Errorf("an unchanged model gave %v after %q", again, steps)
	}

	must(t, os.WriteFile(filepath.Join(dir, "chat_template.jinja"), []byte("new"), 0o644))
	changed, _ := resolve(t, dir)
	if _, err := os.Stat(first.Path); changed.SHA256 == first.SHA256 || err == nil {
		t.Error("the old conversion is still used, or still kept")
	}

	must(t, os.Chtimes(filepath.Join(dir, "model.safetensors"), time.Time{}, time.Unix(1, 0)))
	if _, steps := resolve(t, dir); len(steps) == 0 {
		t.Error("new weights of the same size were not converted")
	}
}

func TestRandomModelIsMadeOnceAndMended(t *testing.T) {
	isolate(t, converttest.Llama())
	var made atomic.Int32
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			_, steps := resolve(t, "random:tiny-llama")
			made.Add(int32(len(steps)))
		})
	}
	group.Wait()
	if made.Load() != 1 {
		t.Errorf("it was made %d times", made.Load())
	}

	whole, _ := resolve(t, "random:tiny-llama")
	must(t, os.Truncate(whole.Path, 100_000))
	if mended, _ := resolve(t, "random:tiny-llama"); mended != whole {
		t.Errorf("a cut file was mended to %v, not %v", mended, whole)
	}
}

func TestLargeFileIsHashedOnce(t *testing.T) {
	isolate(t, converttest.Llama())
	for _, elements := range []int{hashChunk / 4, hashChunk/4 + 8} {
		writeGGUF(t, "m.gguf", "model", elements)
		m, first := resolve(t, "m.gguf")
		if _, second := resolve(t, "m.gguf"); m.Path != "m.gguf" || len(first) != 1 || len(second) != 0 {
			t.Errorf("%s took the steps %q, then %q", m.Path, first, second)
		}
	}
}

func TestOnlyConversionNeedsTheCache(t *testing.T) {
	isolate(t, converttest.Llama())
	writeGGUF(t, "m.gguf", "model", hashChunk/4)
	t.Setenv("TIPSTER_CACHE", "m.gguf") // a file, so nothing can be made under it
	resolve(t, "m.gguf")
	wantRefusal(t, "random:tiny-llama", Options{}, "set TIPSTER_CACHE")
}

func TestBadNamesNeverReachTheHub(t *testing.T) {
	server := isolate(t, converttest.Llama())
	for _, name := range []string{"models/foo.gguf", "models/foo.GGUF", "./foo", "../foo", "foo", "a/b/c", "~/foo", "models/foo/"} {
		if _, err := Resolve(t.Context(), name, Options{}); !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), name) {
			t.Errorf("%s gave %v", name, err)
		}
	}

	writeGGUF(t, "lora.gguf", "adapter", 1)
	writeGGUF(t, "vision.gguf", "mmproj", 1)
	must(t, gguf.NewWriter().WriteFile("bare.gguf"))
	must(t, os.MkdirAll("runs/one", 0o755))
	must(t, os.WriteFile("runs/one/run.toml", []byte("seed = 1"), 0o644))
	for name, want := range map[string]string{
		"":                       "no model is named",
		"lora.gguf":              "is an adapter",
		"vision.gguf":            "not a language model",
		"bare.gguf":              "no weights",
		"runs/one":               "run folder",
		"runs/one/run.toml":      "not a GGUF",
		"runs":                   "no config.json",
		"random:../../huge":      strings.Join(Shapes(), ", "),
		server.URL + "/v1#model": "endpoint",
	} {
		wantRefusal(t, name, Options{}, want)
	}
	if got := server.Requests(""); got > 0 {
		t.Errorf("the hub got %d requests", got)
	}
}

func TestExport(t *testing.T) {
	isolate(t, converttest.Llama())
	m, _ := resolve(t, hubtest.Name)
	must(t, os.WriteFile("out.gguf", []byte("old"), 0o644))
	must(t, Export(m, "out.gguf"))
	must(t, Export(Model{Path: "out.gguf"}, "out.gguf"))
	if exported, _ := resolve(t, "out.gguf"); exported.SHA256 != m.SHA256 {
		t.Error("the copy differs")
	}
	for out, want := range map[string]string{".": "give a file name", "absent/out.gguf": "its folder exists"} {
		if err := Export(m, out); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", out, err, want)
		}
	}
	if left, _ := os.ReadDir("."); len(left) != 1 {
		t.Errorf("%v was left", left)
	}
}
