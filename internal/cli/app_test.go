package cli

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const tiny = "random:tiny-llama"

// TestMain keeps every test away from the user's caches and from the hub.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "tipster-cli-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(home) }()
	for name, value := range map[string]string{
		"TIPSTER_CACHE":  filepath.Join(home, "cache"),
		"HF_HOME":        filepath.Join(home, "hf"),
		"HF_HUB_CACHE":   filepath.Join(home, "hf", "hub"),
		"HF_HUB_OFFLINE": "1",
		"HF_TOKEN":       "",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// outcome is what a user sees of a command.
type outcome struct {
	t              *testing.T
	status         int
	stdout, stderr string
}

func tipster(t *testing.T, args ...string) outcome {
	t.Helper()
	return tipsterReading(t.Context(), t, strings.NewReader(""), args...)
}

func tipsterReading(ctx context.Context, t *testing.T, stdin io.Reader, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := Run(ctx, append([]string{"tipster"}, args...), stdin, &stdout, &stderr)
	return outcome{t, status, stdout.String(), stderr.String()}
}

// succeeds wants status 0 and each of the phrases on standard output.
func (o outcome) succeeds(phrases ...string) outcome {
	o.t.Helper()
	if o.status != Done {
		o.t.Fatalf("status %d, want 0; stderr:\n%s", o.status, o.stderr)
	}
	wantPhrases(o.t, o.stdout, phrases...)
	return o
}

// fails wants status 1, no result, and one message that has each of the phrases.
func (o outcome) fails(phrases ...string) {
	o.t.Helper()
	messages := strings.Split("\n"+o.stderr, "\ntipster: ")[1:]
	if o.status != Failed || o.stdout != "" || len(messages) != 1 {
		o.t.Fatalf("status %d, want 1 with one message; stdout:\n%s\nstderr:\n%s", o.status, o.stdout, o.stderr)
	}
	wantPhrases(o.t, messages[0], phrases...)
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

// decode wants text to be exactly one JSON value.
func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestHelp(t *testing.T) {
	tipster(t, "--version").succeeds("tipster version ")
	commands := []string{"teach", "generate", "pull", "bench", "doctor"}
	tipster(t).succeeds(commands...)
	for _, command := range commands {
		for _, args := range [][]string{{command, "--help"}, {"help", command}, {command, "argument", "-h"}} {
			tipster(t, args...).succeeds("Example:", "tipster "+command, "--device", "--threads", "--offline", "--set")
		}
	}
}

func TestWrongUsage(t *testing.T) {
	for commandLine, want := range map[string]string{
		"tech":                                  `unknown command "tech"; use one of teach`,
		"help tech":                             "tech",
		"--json doctor":                         "flags follow the command",
		"doctor now":                            `unexpected argument "now"`,
		"doctor --jsno":                         "no flag --jsno; see `tipster doctor --help`",
		"doctor --threads":                      "--threads needs a value",
		"doctor --threads two":                  `"two"`,
		"doctor --threads -1":                   "not a number of threads",
		"doctor --set precision":                "KEY=VALUE",
		"doctor --set colour=red,green":         `--set colour=red,green: doctor has no setting "colour"`,
		"doctor --set offline=maybe":            "neither true nor false",
		"pull":                                  "pull needs a model",
		"pull a/b c/d":                          `unexpected argument "c/d"`,
		"bench lables":                          `unknown workload "lables"; use one of labels`,
		"bench --repeats 0":                     "at least 1",
		"generate --model m":                    "needs a FILE",
		"generate in.jsonl":                     "needs --model",
		"generate absent.jsonl --model m":       "absent.jsonl",
		"generate . --model m":                  ". is a folder; give a JSON Lines file",
		"generate --model m -- --absent":        "open --absent",
		"generate help --model m":               "open help",
		"generate - --model m --samples 0":      "--samples is 0",
		"generate - --model m --max-tokens 0":   "max tokens",
		"generate - --model m --temperature -1": "temperature",
		"generate - --model m --top-p=1.5":      "top-p",
		"generate - --model m --seed -1":        "seed",
		"teach reviews.csv":                     `unexpected argument "reviews.csv"`,
		"teach":                                 "--data",
		"teach --data absent.csv":               "absent.csv",
		"teach --task demo --budget soon":       "soon",
		"teach --task demo --method psychic":    "psychic",
		"teach --task demo --set colour=red":    "colour",
		"teach --config absent.toml":            "absent.toml",
	} {
		t.Run(commandLine, func(t *testing.T) { tipster(t, strings.Fields(commandLine)...).fails(want) })
	}
}

func TestAnEmptyValueIsNotTakenForTheDefault(t *testing.T) {
	for _, flag := range []string{"--base-prompt", "--test", "--labels", "--student", "--budget", "--out"} {
		tipster(t, "teach", "--task", "demo", flag, "").fails(flag + " needs a value that is not empty")
		tipster(t, "teach", flag+"=", "--task", "demo").fails(flag + " needs a value that is not empty")
	}
}

type brokenWriter struct{ err error }

func (w brokenWriter) Write([]byte) (int, error) { return 0, w.err }

func TestUnwrittenResultFails(t *testing.T) {
	for _, cause := range []error{syscall.EPIPE, syscall.ENOSPC} {
		for _, commandLine := range []string{"--version", "--help", "pull " + tiny, "generate - --max-tokens 1 --model " + tiny} {
			var stderr strings.Builder
			status := Run(t.Context(), strings.Fields("tipster "+commandLine), strings.NewReader(`{"prompt":"a"}`), brokenWriter{cause}, &stderr)
			outcome{t: t, status: status, stderr: stderr.String()}.fails(cause.Error())
		}
	}
}

// interruptingReader is a terminal at which the user presses Ctrl-C instead of typing.
type interruptingReader struct {
	interrupt func()
	released  <-chan struct{}
}

func (r interruptingReader) Read([]byte) (int, error) {
	r.interrupt()
	<-r.released
	return 0, io.EOF
}

func TestInterruption(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stdin := interruptingReader{interrupt, t.Context().Done()}
	for _, args := range [][]string{
		{"generate", "-", "--model", tiny},
		{"bench", "--model", tiny},
		{"teach", "--task", "demo", "--student", tiny, "--teacher", tiny, "--out", t.TempDir()},
	} {
		if got := tipsterReading(ctx, t, stdin, args...); got.status != Interrupted || got.stdout != "" {
			t.Errorf("%s: status %d, want 130; stdout:\n%s\nstderr:\n%s", args[0], got.status, got.stdout, got.stderr)
		}
	}
}
