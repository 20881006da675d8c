package verifier

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const alwaysRight = `while read -r line; do echo '{"score": 1}'; done`

func newProgram(t *testing.T, command string) *program {
	t.Helper()
	v := mustNew(t, "exec:"+command).(*program)
	t.Cleanup(func() { v.Close() })
	return v
}

func TestExecProtocol(t *testing.T) {
	t.Chdir(t.TempDir())
	v := newProgram(t, `echo started >> log; while read -r line; do printf '%s\n' "$line" >> log;
		printf '%s\n' '{"score": 0.25, "feedback": "Too\nshort.", "more": 1}'; done`)
	if _, err := os.Stat("log"); err == nil {
		t.Error("the program started before its first use")
	}
	got := mustVerify(t, v, Case{Input: "a\nb", Target: "<t>"}, `"$(touch x)"`)
	mustVerify(t, v, Case{Target: "x", References: []string{"x", "y"}, Fields: "{\n\"id\": 7}"}, "")
	if absurd := mustVerify(t, v, Case{}, strings.Repeat("x", maxTextBytes+1)); absurd.Score != 0 {
		t.Errorf("an absurd reply gives %+v", absurd)
	}
	log, _ := os.ReadFile("log")
	want := `started
{"input":"a\nb","output":"\"$(touch x)\"","target":"<t>","row":{}}
{"input":"","output":"","target":["x","y"],"row":{"id":7}}
`
	if string(log) != want || got.Score != 0.25 || got.Feedback != "Too short." {
		t.Errorf("got %+v, and the program saw\n%s", got, log)
	}
}

func TestExecKeepsOrderWhenPipesFillAndCallersOverlap(t *testing.T) {
	v := newProgram(t, `sed -u 's/.*"output":"\([^"]*\)".*/{"score":1,"feedback":"\1"}/'`)
	var callers sync.WaitGroup
	for caller := range 3 {
		callers.Go(func() {
			attempts := make([]Attempt, 300)
			for i := range attempts {
				attempts[i].Output = strconv.Itoa(1000*caller+i) + strings.Repeat("x", 500)
			}
			results, err := v.VerifyBatch(t.Context(), attempts)
			if !slices.EqualFunc(attempts, results, func(a Attempt, r Result) bool { return a.Output == r.Feedback }) {
				t.Errorf("caller %d got the answers of other lines, or %v", caller, err)
			}
		})
	}
	callers.Wait()
}

func TestExecFailuresAreErrors(t *testing.T) {
	for second, want := range map[string]string{
		`exit 3`:                        "exit status 3",
		`sleep 60 & exit 4`:             "exit status 4",
		`echo hello`:                    "`hello` is not JSON",
		`echo '{"score": NaN}'`:         "is not JSON",
		`echo '{"score": "1"}'`:         "is not JSON",
		`echo '{"score": null}'`:        `no "score"`,
		`echo '{"score": 1.5}'`:         "between 0 and 1",
		`echo '{"score": -0.1}'`:        "between 0 and 1",
		`head -c 2000000 /dev/zero`:     "more than 1 MiB",
		`printf '{"score":1}\nextra\n'`: "more lines",
		`true`:                          "flush",
	} {
		v := newProgram(t, `read -r line; echo 'last words' >&2; echo '{"score": 1}'; `+second+`; cat > /dev/null`)
		if want == "flush" {
			v.patience = time.Second
		}
		_, err := v.VerifyBatch(t.Context(), make([]Attempt, 2))
		failed, ok := errors.AsType[*AttemptError](err)
		if !ok || failed.Index != 1 || !strings.Contains(err.Error(), want) || !strings.HasSuffix(err.Error(), "ends:\nlast words") {
			t.Errorf("%s: got %v, want an error of the second attempt with %q", second, err, want)
		}
	}
}

func TestExecIsCancelledAndStartsAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	v := newProgram(t, `if [ ! -e ran ]; then touch ran; sleep 60; fi; `+alwaysRight)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		eventually(func() bool { _, err := os.Stat("ran"); return err == nil })
	}()
	if _, err := v.VerifyBatch(ctx, []Attempt{{Output: strings.Repeat("x", 500_000)}}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if got := mustVerify(t, v, Case{}, ""); got.Score != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestExecCloseLeavesNoProcess(t *testing.T) {
	for _, ending := range []string{"", "; trap '' TERM; sleep 60"} {
		file := filepath.Join(t.TempDir(), "pid")
		v := newProgram(t, `sleep 60 & echo $! > '`+file+`'; `+alwaysRight+ending)
		mustVerify(t, v, Case{}, "")
		pid, _ := os.ReadFile(file)
		ended := func() bool {
			stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		}
		if ended() {
			t.Fatal("the program's child is not running")
		}
		if err := v.Close(); err != nil || !eventually(ended) {
			t.Errorf("Close gives %v, and the child has ended: %v", err, ended())
		}
		if _, err := v.Verify(Case{}, ""); err == nil {
			t.Error("a closed verifier started its program again")
		}
	}
}

func eventually(holds func() bool) bool {
	for range 2000 {
		if holds() {
			return true
		}
		time.Sleep(5 * time.Millisecond)
	}
	return false
}

func FuzzProgramAnswer(f *testing.F) {
	for _, seed := range []string{`{"score":0.5,"feedback":"ok"}`, `{"score":1e999}`, `null`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		if got, err := parseProgramAnswer(line); err == nil && (!(got.Score >= 0 && got.Score <= 1) || got.Feedback == "") {
			t.Fatalf("got %+v", got)
		}
	})
}
