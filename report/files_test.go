package report

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const testRollouts = "rollouts/test.jsonl.zst"

func TestACutOffEndIsTolerated(t *testing.T) {
	s := newScene(t)
	s.write()
	whole, last := frame(t, jsonLines(t, s.rollouts["test"][:7]...)), frame(t, jsonLines(t, s.rollouts["test"][7:]...))
	events, next := jsonLines(t, s.events...), jsonLines(t, step(3, 0))
	for cut := range len(last) {
		s.put(testRollouts, slices.Concat(whole, last[:cut]))
		s.put("events.jsonl", slices.Concat(events, next[:cut%(len(next)-1)]))
		b := build(t, s.dir).says("higher than the base prompt on 2 of")
		same(t, b.column("reward", 1), "1, 2")
	}
}

func TestOtherDamageIsNamed(t *testing.T) {
	good := frame(t, jsonLines(t, call("won", 0, 1)))
	flipped := slices.Clone(good)
	flipped[len(flipped)-1]++
	for _, c := range []struct{ file, content, phrase string }{
		{"events.jsonl", "{\"event\":\"phase\"}\n{\"event\":\n{\"event\":\"phase\"}\n", "line 2"},
		{"events.jsonl", "{\"event\":\"phase\"}\n[]\n", "line 2"},
		{"events.jsonl", "{\"event\":\"step\"}\n", "line 1"},
		{"prompts.jsonl", "{\"id\":\"a\"}\n{\"id\":\"b", "line 2"},
		{"prompts.jsonl", "{\"id\":\"a\",\"score\":\"high\"}\n", "line 1"},
		{"result.json", "{\n\"n\": 4,\n\"gain\": }", "line 3"},
		{"result.json", "{}", "line 1"},
		{"request.json", "{\n\"messages\": 3}", "line 2"},
		{"run.toml", "format = 1\nmethod = = 2", "line 2"},
		{"splits/test.jsonl", "{\"id\":\"1\"}\n{oops}\n", "line 2"},
		{testRollouts, string(good) + "not a frame" + string(good), "line 2"},
		{testRollouts, string(good) + string(flipped), "line "},
		{testRollouts, string(good) + string(frame(t, []byte("{\"prompt\":\"won\"}\n"))), "line 2"},
		{"rollouts/train.jsonl.zst", string(frame(t, []byte("{\"prompt\":\"other\",}\n"))), "line 1"},
	} {
		s := newScene(t)
		s.write()
		s.put(c.file, []byte(c.content))
		_, err := Build(t.Context(), s.dir)
		wantError(t, err, filepath.Join(s.dir, c.file)+", "+c.phrase)
	}
}

func TestWhatIsNoRun(t *testing.T) {
	s := newScene(t)
	s.manifest["format"] = 99
	for path, phrase := range map[string]string{
		s.write():                        "upgrade tipster",
		t.TempDir():                      "holds no run",
		filepath.Join(s.dir, "run.toml"): "is a file",
		filepath.Join(s.dir, "absent"):   "no such file",
	} {
		_, err := Build(t.Context(), path)
		wantError(t, err, phrase)
	}
}

func TestAnInterruptionEndsTheReading(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Build(ctx, newScene(t).write()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyOurOwnFilesAreReplaced(t *testing.T) {
	s := newScene(t)
	b, out := build(t, s.write()), t.TempDir()
	for range 2 {
		path, err := Write(t.Context(), s.dir)
		must(t, err)
		page, err := os.ReadFile(path)
		must(t, err)
		same(t, string(page), b.page)
		paths, err := b.SaveFigures(filepath.Join(out, "new"))
		must(t, err)
		same(t, len(paths), 2*len(b.Figures()))
	}
	wantError(t, b.Save(filepath.Join(s.dir, "result.json")), "was not written by")
	wantError(t, b.Save(out), "is a folder")
	must(t, os.Symlink(filepath.Join(s.dir, File), filepath.Join(out, "link.html")))
	wantError(t, b.Save(filepath.Join(out, "link.html")), "was not written by")
	for _, name := range []string{"reward.csv", "reward.svg"} {
		mine := &scene{t: t, dir: t.TempDir()}
		mine.put(name, []byte("mine"))
		_, err := b.SaveFigures(mine.dir)
		wantError(t, err, name+" was not written by")
		entries, _ := os.ReadDir(mine.dir)
		same(t, len(entries), 1)
	}
}

func TestAStudysFolderStandsForItsRuns(t *testing.T) {
	study := t.TempDir()
	for _, dir := range []string{"task/b/seed-0", "task/a/seed-0", "task/a/seed-0/earlier/1"} {
		s := newScene(t)
		s.dir = filepath.Join(study, dir)
		s.write()
	}
	b := build(t, study, filepath.Join(study, "task/b/seed-0/")).says("2 runs compared", "!"+study)
	same(t, b.column("comparison-1-scores", 0), "a/seed-0, a/seed-0, b/seed-0, b/seed-0")
	build(t, filepath.Join(study, "task/b")).says("<h1>task/b/seed-0</h1>")
}

func TestAPromptTooLongForThePageIsNotCopiedInPart(t *testing.T) {
	s := newScene(t)
	s.instruction = strings.Repeat("<", 2*promptBytes)
	b := build(t, s.write()).says("cut short", "!>Copy<")
	if len(b.page) > promptBytes {
		t.Errorf("the page has %d bytes", len(b.page))
	}
}
