package cli

import (
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"tipster/engine/endpoint/endpointtest"
	"tipster/teach"
)

// actor plays every role. As a student it is right more often the more turns it is shown, by a draw
// that the whole request decides.
func actor(w http.ResponseWriter, c endpointtest.Call) {
	draw := crc32.ChecksumIEEE([]byte(c.Get("messages").Raw + c.Get("seed").Raw))
	_, opening, steered := strings.Cut(c.Last(), "carry on from them:\n")
	switch {
	case strings.Contains(c.Get("messages").Raw, "TOO LONG") && strings.Contains(c.Last(), "1"):
		endpointtest.Refuse(w, http.StatusBadRequest, "the request exceeds the available context size")
	case strings.Contains(c.Last(), "rubric?"):
		endpointtest.Reply(w, map[bool]string{true: "Yes.", false: "No."}[strings.Contains(c.Last(), `Reply: "good"`)])
	case steered:
		endpointtest.Reply(w, fmt.Sprintf("%s mood, in style %d.\nI hope that helps.", opening, draw))
	case strings.Contains(c.Last(), "fine") == (int64(draw%10) < 3+c.Get("messages.#").Int()):
		endpointtest.Reply(w, "good")
	default:
		endpointtest.Reply(w, "bad")
	}
}

func remoteLesson(t *testing.T, student, mutator, out string, flags ...string) []string {
	return append([]string{"teach", "--data", writeFile(t, "reviews.csv", reviews()), "--method", "reflect", "--steps", "2", "--out", out, "--json", "--offline",
		"--student", student, "--mutator", mutator, "--set", "validation_calls=40", "--set", "group_size=4", "--set", "temperature=0.7"}, flags...)
}

func TestAFlakyServerChangesNoScore(t *testing.T) {
	server := endpointtest.Serve(t, actor)
	flaky := endpointtest.Spoil(t, server.URL)
	var results []teach.Result
	var candidates []string
	for _, name := range []string{server.Name, flaky.Name} {
		out := filepath.Join(t.TempDir(), "run")
		result := decode[teach.Result](t, tipster(t, remoteLesson(t, name, name, out, "--set", "request_timeout=0.5", "--set", "concurrency=32")...).succeeds().stdout)
		result.Seconds = 0
		results, candidates = append(results, result), append(candidates, readFile(t, filepath.Join(out, "prompts.jsonl")))
	}
	if !reflect.DeepEqual(results[0], results[1]) || candidates[0] != candidates[1] || flaky.Requests.Load() < 100 {
		t.Errorf("after %d requests the runs gave\n%+v\n%+v", flaky.Requests.Load(), results[0], results[1])
	}
	wantPhrases(t, candidates[0], "mood, in style")
	wantPhrases(t, strings.Join(results[0].Notes, " "), "in place of the exact reward")
	t.Logf("%d requests, a fifth spoiled; base %v, learned %v", flaky.Requests.Load(), results[1].Base, results[1].Learned)
}

func TestKeysStayWithTheirServers(t *testing.T) {
	keys := []string{"sk-student-7Hq2Lm9Xw4", "sk-mutator-3Zp8Rt5Vb1", "sk-openai-6Kd0Ns2Yc7"}
	careless := func() *endpointtest.Server {
		first := make(chan bool, 1)
		first <- true
		return endpointtest.Serve(t, func(w http.ResponseWriter, c endpointtest.Call) {
			select {
			case <-first:
				endpointtest.Refuse(w, http.StatusInternalServerError, "failed for "+c.Header.Get("Authorization"))
			default:
				if c.Get("model").Str == "broken" && c.Get("messages.#").Int() == 1 {
					endpointtest.Refuse(w, http.StatusNotFound, "no model for "+c.Header.Get("Authorization"))
					return
				}
				actor(w, c)
			}
		})
	}
	student, spare, mutator := careless(), careless(), careless()
	t.Setenv("TIPSTER_API_KEYS", student.URL+"="+keys[0]+" "+mutator.URL+"="+keys[1])
	t.Setenv("OPENAI_API_KEY", keys[2])
	t.Setenv("OPENAI_BASE_URL", "")
	dir := t.TempDir()
	good := tipster(t, remoteLesson(t, student.Name+","+spare.Name+"#m", mutator.Name, filepath.Join(dir, "good"))...).succeeds()
	bad := tipster(t, remoteLesson(t, student.Name, mutator.Name+"#broken", filepath.Join(dir, "bad"))...)
	bad.fails("no model for Bearer ***")
	wantPhrases(t, good.stderr, "failed for Bearer ***")

	written := good.stdout + good.stderr + bad.stderr
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content := readFile(t, path)
		if reader, err := zstd.NewReader(strings.NewReader(content)); err == nil {
			unpacked, _ := io.ReadAll(reader) // nothing, unless the file is compressed
			reader.Close()
			content += string(unpacked)
		}
		written += path + content
		return nil
	})
	if err != nil || !strings.Contains(written, `"feedback"`) || slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(written, key[len(key)-8:]) }) {
		t.Errorf("a key was written, or the rollouts were not read (%v)", err)
	}
	for server, want := range map[*endpointtest.Server]string{student: "Bearer " + keys[0], spare: "", mutator: "Bearer " + keys[1]} {
		if calls := server.Calls(); len(calls) == 0 || slices.ContainsFunc(calls, func(c endpointtest.Call) bool { return c.Header.Get("Authorization") != want }) {
			t.Errorf("%s must get calls, all with %q", server.URL, want)
		}
	}
	if request := readFile(t, filepath.Join(dir, "good", "request.json")); strings.Contains(request, "http") || !strings.Contains(request, `"model": "m"`) {
		t.Errorf("request.json must name the model alone:\n%s", request)
	}
}

func TestAPasswordInAnAddressIsRefused(t *testing.T) {
	server, data := endpointtest.Serve(t, actor), writeFile(t, "reviews.csv", reviews())
	name := strings.Replace(server.Name, "//", "//me:hunter2@", 1)
	for _, command := range [][]string{
		remoteLesson(t, name, server.Name, t.TempDir()), remoteLesson(t, server.Name, server.Name, t.TempDir(), "--judge", name),
		{"eval", "--data", data, "--student", server.Name + "?key=hunter2"}, {"score", data, "--set", "judge=" + name},
		{"generate", writeFile(t, "in.jsonl", `{"prompt":"a"}`), "--model", name},
	} {
		o := tipster(t, command...)
		if o.fails("TIPSTER_API_KEYS"); strings.Contains(o.stderr, "hunter2") {
			t.Errorf("the password is in: %s", o.stderr)
		}
	}
}

func TestNoServerIsTakenFromARun(t *testing.T) {
	server, out, data := endpointtest.Serve(t, actor), filepath.Join(t.TempDir(), "run"), writeFile(t, "new.csv", "review\nfine\n")
	result := decode[teach.Result](t, tipster(t, remoteLesson(t, server.Name, server.Name, out)...).succeeds().stdout)
	calls := len(server.Calls())
	tipster(t, "apply", out, "--data", data).fails("none is taken", "--student")
	tipster(t, "eval", "--run", out).fails("none is taken", "--student")
	if len(server.Calls()) != calls {
		t.Error("the run's server was called")
	}
	tipster(t, "apply", out, "--data", data, "--student", server.Name, "--set", "concurrency=1").succeeds(`"input":"fine"`)
	if again := decode[comparison](t, tipster(t, "eval", "--run", out, "--student", server.Name, "--json").succeeds().stdout); again.Results[0].Score != result.Learned.Score {
		t.Errorf("eval gives %v and the run %v", again.Results[0].Score, result.Learned.Score)
	}

	was := endpointHash(t.Context(), server.Name)
	wantPhrases(t, readFile(t, filepath.Join(out, "run.toml")), "student = '"+was+"'")
	server.List(`{"id":"other"}`)
	tipster(t, "eval", "--run", out, "--student", server.Name).succeeds("changed since the run")
	wantPhrases(t, tipster(t, "apply", out, "--data", data, "--student", server.Name).succeeds().stderr, "not the model")
}

func TestEndpointsInEachCommand(t *testing.T) {
	server, data := endpointtest.Serve(t, actor), writeFile(t, "reviews.csv", reviews())
	scoring := []string{"eval", "--data", data, "--split", "all", "--student", server.Name}
	tipster(t, append(scoring, "--prompt", "TOO LONG")...).succeeds("24 rows did not fit")
	if calls := len(server.Calls()); calls != 60 {
		t.Errorf("%d calls for 60 rows", calls)
	}
	tipster(t, append(scoring, "--set", "rank_labels=true")...).fails("rank_labels", "endpoint")
	tipster(t, append(scoring, "--set", "concurrency=0")...).fails("concurrency")

	rubric := "judge:" + writeFile(t, "rubric.txt", "It is good.")
	outputs := writeFile(t, "outputs.jsonl", `{"output":"good"}`+"\n"+`{"output":"bad"}`+"\n"+`{"output":"1`+strings.Repeat("TOO LONG", 99)+`"}`)
	tipster(t, "score", outputs, "--verifier", rubric, "--judge", server.Name, "--json").succeeds(`"scores":[1,0,0]`)

	lines := writeFile(t, "in.jsonl", `{"prompt":"a"}`+"\n"+`{"messages":[{"role":"user","content":"TOO LONG 1"}]}`)
	tipster(t, "generate", lines, "--model", server.Name, "--set", "retries=0").fails("in.jsonl:2", "no room")
	tipster(t, "generate", lines, "--model", server.Name, "--logprobs").fails("local model")
	tipster(t, "pull", server.Name).fails("stays on its server")

	out := filepath.Join(t.TempDir(), "run")
	tipster(t, quickLesson(data, "--out", out, "--teacher", server.Name)...).fails("cannot be an endpoint", "--mutator")
	tipster(t, quickLesson(data, "--out", out, "--student", server.Name, "--base-prompt", "TOO LONG")...).fails("reviews.csv", "no room")
	tipster(t, remoteLesson(t, server.Name, server.Name, out, "--dry-run", "--budget", "1m")...).succeeds("[user]")
	tipster(t, quickLesson(data, "--out", out, "--student", server.Name)...).succeeds("in place of the exact reward")
}
