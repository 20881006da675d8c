package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"tipster/internal/cli"
	"tipster/run"
	"tipster/run/runtest"
	"tipster/teach"
)

const (
	tiny      = "random:tiny-llama"
	beTipster = "TIPSTER_TEST_MAIN"
)

// TestMain lets the tests start their own program as tipster.
func TestMain(m *testing.M) {
	if os.Getenv(beTipster) != "" {
		main()
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lesson is a teach or tune command on the engine, and the folder that it writes.
type lesson struct {
	args []string
	out  string
}

func newLesson(t *testing.T, method string) lesson {
	rows := "review,mood\n"
	for i := range 30 {
		rows += fmt.Sprintf("fine %d,good\nawful %d,bad\n", i, i)
	}
	data := filepath.Join(t.TempDir(), "reviews.csv")
	must(t, os.WriteFile(data, []byte(rows), 0o666))
	flags := "--method " + method + " --steps 4 --threads 1 --set group_size=4 --set batch_size=4 --set tip_tokens=6 --set finalists=4 --set cut_off_penalty=0"
	args := []string{"teach", "--data", data, "--student", tiny, "--teacher", tiny, "--mutator", tiny}
	if teach.Tunes(method) {
		args, flags = []string{"tune", "--data", data, "--student", tiny, method}, "--steps 16 --threads 1 --set batch_size=4 --set validation_rows=2"
	}
	return lesson{args: append(args, strings.Fields(flags)...)}.elsewhere(t)
}

func (l lesson) elsewhere(t *testing.T) lesson {
	return lesson{l.args, filepath.Join(t.TempDir(), "run")}
}

// start runs the lesson, after a line of shell.
func (l lesson) start(t *testing.T, shell string) (*exec.Cmd, *bytes.Buffer) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", slices.Concat([]string{"-c", shell + `exec "$0" "$@"`, os.Args[0]}, l.args, []string{"--out", l.out})...)
	stderr := new(bytes.Buffer)
	command.Env, command.Stderr = append(os.Environ(), beTipster+"=1"), stderr
	must(t, command.Start())
	return command, stderr
}

// finish runs the lesson to its end, and gives its folder.
func (l lesson) finish(t *testing.T) string {
	t.Helper()
	if command, stderr := l.start(t, ""); command.Wait() != nil {
		t.Fatalf("the run failed:\n%s", stderr)
	}
	return l.out
}

func (l lesson) steps() int {
	events, _ := os.ReadFile(filepath.Join(l.out, run.EventsFile))
	return bytes.Count(events, []byte(`"event":"step"`))
}

// awaitStep returns once the run has logged so many steps.
func (l lesson) awaitStep(t *testing.T, step int) {
	t.Helper()
	for began := time.Now(); l.steps() < step; time.Sleep(time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("step %d never came", step)
		}
	}
}

func TestSixtyKillsChangeNoByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, method := range []string{"freeform", "prl --shots 1 --set think_tokens=4", "per-problem", "reflect", "random-shot", "sft"} {
		t.Run(strings.Fields(method)[0], func(t *testing.T) {
			l, began := newLesson(t, method), time.Now()
			want := runtest.Contents(t, l.finish(t))
			span := time.Since(began)
			for kills := 0; kills < 10; {
				l = l.elsewhere(t)
				for killed := true; killed && kills < 10; {
					steps := l.steps()
					command, stderr := l.start(t, "")
					timer := time.AfterFunc(time.Duration(random.Float64()*0.8*float64(span)), func() { _ = command.Process.Kill() })
					err := command.Wait()
					timer.Stop()
					if killed = command.ProcessState.ExitCode() < 0; killed {
						kills++
					} else if err != nil {
						t.Fatalf("after a kill: %v\n%s", err, stderr)
					}
					if l.steps() < steps {
						t.Errorf("%d steps became %d", steps, l.steps())
					}
				}
				runtest.Want(t, l.finish(t), want)
			}
		})
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	l := newLesson(t, "freeform")
	l.args = append(l.args, "--steps", "16")
	want := runtest.Contents(t, l.finish(t))
	l = l.elsewhere(t)
	// Blocks of 512 bytes, for any one file. Loading the model needs some; the last stops only the adapter.
	for _, blocks := range []int{32, 44, 200} {
		command, stderr := l.start(t, fmt.Sprintf("ulimit -f %d; ", blocks))
		if _ = command.Wait(); command.ProcessState.ExitCode() != cli.Failed || !strings.Contains(stderr.String(), "too large; make room") {
			t.Fatalf("with room for %d blocks: %v\n%s", blocks, command.ProcessState, stderr)
		}
	}
	if l.steps() == 0 {
		t.Error("no step was kept")
	}
	runtest.Want(t, l.finish(t), want)
}

func TestCtrlCLeavesAUsableRunAndASecondProcessIsRefused(t *testing.T) {
	l := newLesson(t, "freeform")
	l.args = append(l.args, "--steps", "100000")
	first, stderr := l.start(t, "")
	l.awaitStep(t, 2)
	if second, stderr := l.start(t, ""); second.Wait() == nil || !strings.Contains(stderr.String(), "in use") {
		t.Errorf("the second process said:\n%s", stderr)
	}
	must(t, first.Process.Signal(syscall.SIGINT))
	if _ = first.Wait(); first.ProcessState.ExitCode() != cli.Interrupted || !strings.Contains(stderr.String(), "the same command resumes") {
		t.Fatalf("%v\n%s", first.ProcessState, stderr)
	}
	var answers bytes.Buffer
	if cli.Run(t.Context(), []string{"tipster", "apply", l.out, "--data", l.args[2]}, nil, &answers, stderr) != cli.Done || strings.Count(answers.String(), "\n") != 60 {
		t.Errorf("apply gave:\n%s%s", &answers, stderr)
	}
}
