package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tipster/engine/convert/converttest"
	"tipster/engine/hub/hubtest"
	"tipster/engine/merge"
	"tipster/engine/merge/mergetest"
)

// writeRun saves a checkpoint of a tune run of base.
func writeRun(t testing.TB, dir string, base Model, rank int, seed uint64) {
	t.Helper()
	writeManifest(t, dir, "sft", base.Base.Name)
	if err := merge.Stack(filepath.Join(dir, adapterFile), base.Base, nil, mergetest.LoRA(t, base.Path, rank, 0.02, seed)); err != nil {
		t.Fatal(err)
	}
}

func writeManifest(t testing.TB, dir, method, student string) {
	t.Helper()
	_ = os.MkdirAll(dir, 0o755) // the write reports a failure
	if err := os.WriteFile(filepath.Join(dir, manifestFile), fmt.Appendf(nil, "method = %q\nstudent = %q\n", method, student), 0o644); err != nil {
		t.Fatal(err)
	}
}

// resolveRun also reports whether the model had to be merged.
func resolveRun(t *testing.T, name string) (m Model, merged bool) {
	t.Helper()
	m, err := Resolve(t.Context(), name, Options{Progress: func(what string, _, _ int64) { merged = merged || what == "merging "+name }})
	if err != nil {
		t.Error(err)
	}
	return m, merged
}

// localRun is the run in runs/sft, whose base is base.gguf.
func localRun(t *testing.T) (*hubtest.Hub, Model) {
	server := isolate(t, converttest.Llama())
	tiny, _ := resolve(t, "random:tiny-llama")
	must(t, Export(tiny, "base.gguf"))
	t.Setenv("TIPSTER_CACHE", t.TempDir())
	base, _ := resolve(t, "base.gguf")
	writeRun(t, "runs/sft", base, 2, 1)
	tuned, _ := resolveRun(t, "runs/sft")
	return server, tuned
}

func TestARunIsMergedOnce(t *testing.T) {
	_, first := localRun(t)
	firstFile, err := first.FileHash(t.Context(), Options{})
	must(t, err)
	run, _ := filepath.Abs("runs/sft")
	t.Chdir(t.TempDir())
	must(t, os.Link(filepath.Join(run, adapterFile), "alone.gguf"))
	for _, name := range []string{run, "alone.gguf"} {
		if again, merged := resolveRun(t, name); merged || again.Path != first.Path || again.SHA256 != first.SHA256 {
			t.Errorf("%s gave %v, not the cached %v", name, again, first)
		}
	}

	must(t, os.RemoveAll(os.Getenv("TIPSTER_CACHE")))
	var merges atomic.Int32
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			m, merged := resolveRun(t, run)
			if merged {
				merges.Add(1)
			}
			if file, _ := m.FileHash(t.Context(), Options{}); m.SHA256 != first.SHA256 || file != firstFile {
				t.Error("the model changed with the cache")
			}
		})
	}
	if group.Wait(); merges.Load() != 1 {
		t.Errorf("it was merged %d times", merges.Load())
	}
}

func TestOldCheckpointsLeaveTheCache(t *testing.T) {
	_, inUse := localRun(t)
	base, _ := resolve(t, "base.gguf")
	dir := filepath.Dir(filepath.Dir(inUse.Path))
	checkpoints := func(first uint64, apart time.Duration) (kept []os.DirEntry) {
		for seed := range uint64(2 * mergedKept) {
			for _, entry := range kept {
				info, _ := entry.Info()
				must(t, os.Chtimes(filepath.Join(dir, entry.Name()), time.Time{}, info.ModTime().Add(-apart)))
			}
			if _, merged := resolveRun(t, "runs/sft"); merged {
				t.Error("a model in use was removed")
			}
			writeRun(t, "runs/other", base, 2, first+seed)
			resolveRun(t, "runs/other")
			kept, _ = os.ReadDir(dir)
		}
		return kept
	}
	if kept := checkpoints(100, 0); len(kept) != 2*mergedKept+1 {
		t.Errorf("only %d are kept of those that were just used", len(kept))
	}
	if kept := checkpoints(200, time.Hour); len(kept) != mergedKept {
		t.Errorf("%d are kept", len(kept))
	}
}

func TestAMovedBaseIsFound(t *testing.T) {
	server, first := localRun(t)
	found := func(how string) {
		t.Helper()
		if m, _ := resolveRun(t, "runs/sft"); m.SHA256 != first.SHA256 || filepath.Base(m.Base.Name) != "moved.gguf" {
			t.Errorf("%s gave %v", how, m)
		}
		must(t, os.RemoveAll(os.Getenv("TIPSTER_CACHE")))
	}
	must(t, os.Rename("base.gguf", "moved.gguf"))
	wantRefusal(t, "runs/sft", Options{}, "base.gguf, which is gone or has moved")
	must(t, os.WriteFile("base.gguf", []byte("text"), 0o644))
	wantRefusal(t, "runs/sft", Options{}, "not a GGUF file")
	writeGGUF(t, "base.gguf", "model", 8)
	wantRefusal(t, "runs/sft", Options{}, "base.gguf, which has changed")
	wantRefusal(t, "runs/sft", Options{}, "tipster pull PATH")

	resolve(t, "moved.gguf")
	found("pulling it")
	writeManifest(t, "runs/sft", "sft", "moved.gguf")
	found("naming it in run.toml")
	writeManifest(t, "runs/sft", "sft", "runs/parent")
	writeManifest(t, "runs/parent", "sft", "moved.gguf")
	found("naming it in the parent's run.toml")

	for _, student := range []string{"runs/sft", "runs/deleted"} {
		writeManifest(t, "runs/parent", "sft", student)
		wantRefusal(t, "runs/sft", Options{}, "has changed")
	}
	if got := server.Requests(""); got > 0 {
		t.Errorf("the hub got %d requests", got)
	}
}

func TestAHubBaseIsFetchedAgainUnlessOffline(t *testing.T) {
	server := isolate(t, converttest.Llama())
	base, _ := resolve(t, hubtest.Name)
	writeRun(t, "run", base, 2, 1)
	must(t, Export(base, "copy.gguf"))
	first, _ := resolveRun(t, "run")
	forget := func() {
		t.Setenv("TIPSTER_CACHE", t.TempDir())
		t.Setenv("HF_HOME", t.TempDir())
	}

	forget()
	requests := server.Requests("")
	wantRefusal(t, "run", Options{Offline: true}, "--offline")
	if hash, err := Hash(t.Context(), "run", Options{}); err != nil || hash != first.SHA256 {
		t.Errorf("its hash is %q, %v", hash, err)
	}
	resolve(t, "copy.gguf")
	if resolveRun(t, "run"); server.Requests("") != requests {
		t.Error("the hub was asked while offline, for a hash, or with a copy at hand")
	}

	forget()
	if again, _ := resolveRun(t, "run"); again.SHA256 != first.SHA256 || again.Base.Name != hubtest.Name {
		t.Errorf("got %v", again)
	}
}

func TestRunsThatAreNotModels(t *testing.T) {
	_, tuned := localRun(t)
	for out, want := range map[string]string{"base.gguf": "base model", "runs/sft/" + adapterFile: "adapter"} {
		if err := Export(tuned, out); err == nil || !strings.Contains(err.Error(), "the run's "+want) {
			t.Errorf("writing over %s gave %v", out, err)
		}
	}

	writeManifest(t, "taught", "free-form", "base.gguf")
	writeManifest(t, "begun", "rloo", "base.gguf")
	wantRefusal(t, "taught", Options{}, "run folder of teach")
	wantRefusal(t, "begun", Options{}, "no checkpoint yet")

	path := filepath.Join("runs/sft", adapterFile)
	whole, err := os.ReadFile(path)
	must(t, err)
	changed := slices.Clone(whole)
	changed[len(changed)-100]++
	for want, contents := range map[string][]byte{"is damaged": changed, "cut off": whole[:len(whole)/2], "is empty": nil} {
		must(t, os.WriteFile(path, contents, 0o644))
		wantRefusal(t, "runs/sft", Options{}, want)
		wantRefusal(t, path, Options{}, want)
	}
}

func BenchmarkMerge(b *testing.B) {
	b.Setenv("TIPSTER_CACHE", b.TempDir())
	base, err := Resolve(b.Context(), "random:smollm2-135m", Options{})
	if err != nil {
		b.Fatal(err)
	}
	for _, rank := range []int{32, 128} {
		b.Run(fmt.Sprint("rank", rank), func(b *testing.B) {
			run := b.TempDir()
			writeRun(b, run, base, rank, 1)
			for b.Loop() {
				m, err := Resolve(b.Context(), run, Options{Threads: 1})
				if err != nil || os.Remove(m.Path) != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
