package endpoint

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tipster/engine/endpoint/endpointtest"
	"tipster/lm"
)

type call = endpointtest.Call

func echo(w http.ResponseWriter, c call) { endpointtest.Reply(w, c.Last()) }

func options(retries int) Options {
	return Options{Concurrency: 4, Timeout: time.Minute, Retries: retries}
}

func open(t *testing.T, name string, o Options) *Model {
	t.Helper()
	m, err := Open(t.Context(), name, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Close)
	return m
}

func chats(texts ...string) []lm.Request {
	requests := make([]lm.Request, len(texts))
	for i, text := range texts {
		requests[i] = lm.Request{Input: lm.Input{Messages: []lm.Message{{Role: lm.User, Content: text}}}, Sampling: lm.Sampling{MaxTokens: 8}}
	}
	return requests
}

func numbers(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprint(i))
	}
	return texts
}

func wantReplies(t *testing.T, m *Model, requests []lm.Request, want ...string) {
	t.Helper()
	replies, err := m.Generate(t.Context(), requests)
	if err != nil || !slices.EqualFunc(replies, want, func(r lm.Reply, text string) bool { return r.Text == text }) {
		t.Fatalf("got %v, %v; want %q", replies, err, want)
	}
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got the error %v; want one with %q", err, phrase)
	}
}

func TestAFailureIsNeverAReply(t *testing.T) {
	for _, c := range []struct{ body, want string }{
		{`{"choices":[{"finish_reason":"stop","message":{"content":"goo`, "cut off"},
		{``, "cut off"},
		{`<html>Sign in</html>`, "not JSON"},
		{strings.Repeat("[", 1<<20), "not JSON"},
		{`{"error":{"message":"overloaded"},"choices":[{"message":{"content":"x"}}]}`, "overloaded"},
		{`{"object":"error","message":"bad","code":400}`, "status 400: bad"},
		{`{"choices":[]}`, "no reply"},
		{`null`, "no reply"},
		{`{"choices":[{"finish_reason":"stop","message":{"content":null}}]}`, "no reply"},
		{`{"choices":[{"message":{"content":""}}]}`, "no reply"},
		{`{"choices":[{"finish_reason":"content_filter","message":{"content":"I"}}]}`, "content filter"},
		{`{"choices":[{"finish_reason":"stop","message":{"content":"","refusal":"No."}}]}`, "content filter"},
		{`{"choices":[{"finish_reason":"abort","message":{"content":"goo"}}]}`, "abort"},
		{`{"choices":[{"finish_reason":"length","message":{"content":"","reasoning_content":"Hm"}}]}`, "reasoned"},
		{`{"choices":[{"finish_reason":"length","message":{"content":""}}],"usage":{"completion_tokens_details":{"reasoning_tokens":8}}}`, "reasoned"},
		{`{"choices":[{"message":{"content":"` + strings.Repeat("a", 1<<17) + `"}}]}`, "at most 8 tokens"},
		{strings.Repeat(" ", mostBytes+1), "over 16 MiB"},
	} {
		server := endpointtest.Serve(t, func(w http.ResponseWriter, _ call) { fmt.Fprint(w, c.body) })
		_, err := open(t, server.Name, options(0)).Generate(t.Context(), chats("a"))
		if _, misfit := errors.AsType[*lm.RequestError](err); misfit {
			t.Errorf("%.60s would score 0", c.body)
		}
		wantError(t, err, c.want)
	}
	wantReplies(t, open(t, endpointtest.Serve(t, echo).Name, options(0)), chats(""), "") // a model may say nothing
}

func TestFindingTheModel(t *testing.T) {
	server := endpointtest.Serve(t, func(w http.ResponseWriter, c call) { endpointtest.Reply(w, c.Get("model").Str) })
	wantReplies(t, open(t, server.Name, options(0)), chats("a"), "m")
	server.List(`{"id":"big"},{"id":"small"}`)
	_, err := Open(t.Context(), server.Name, options(0))
	wantError(t, err, "big, small")
	wantReplies(t, open(t, server.Name+"#small", options(0)), chats("a"), "small")
	server.List("")
	_, err = Open(t.Context(), server.Name, options(0))
	wantError(t, err, "#MODEL")
	wantReplies(t, open(t, server.Name+"#unlisted", options(0)), chats("a"), "unlisted")

	hash := func(entry string) string { server.List(entry); return open(t, server.Name+"#m", options(0)).Hash() }
	first := hash(`{"id":"m","created":1,"root":"/a/qwen","max_model_len":9}`)
	if first != hash(`{"id":"m","created":2,"root":"/b/qwen"}`) || first == hash(`{"id":"m","root":"/a/llama"}`) ||
		hash(`{"id":"m","meta":{"size":1}}`) == hash(`{"id":"m","meta":{"size":2}}`) {
		t.Error("the hash must outlast a restart, and change with the weights")
	}
}

func TestSamplingIsSpelledOut(t *testing.T) {
	server := endpointtest.Serve(t, echo)
	requests := chats("a", "b", "c")
	for i := range requests {
		requests[i].Temperature, requests[i].Noise.Sample = 0.6, uint64(i/2)
	}
	wantReplies(t, open(t, server.Name, options(0)), requests, "a", "b", "c")
	seeds := map[string]int64{}
	for _, c := range server.Calls() {
		seeds[c.Last()] = c.Get("seed").Int()
		const want = `[8,0.6,-1,1,0,1,1,["temperature","top_k","top_p"]]`
		if got := c.Get("[max_tokens,temperature,top_k,top_p,min_p,repeat_penalty,repetition_penalty,samplers]").Raw; got != want {
			t.Errorf("sent %s, want %s", got, want)
		}
	}
	if seeds["a"] != seeds["b"] || seeds["a"] == seeds["c"] {
		t.Errorf("the seeds %v do not follow the noise", seeds)
	}
}

func TestStrictServers(t *testing.T) {
	for _, namesField := range []bool{true, false} {
		server := endpointtest.Serve(t, func(w http.ResponseWriter, c call) {
			for name := range c.Map() {
				if !slices.Contains(strings.Fields("model messages temperature top_p seed max_completion_tokens max_tokens"), name) {
					endpointtest.Refuse(w, http.StatusBadRequest, map[bool]string{true: "Unknown parameter: '" + name + "'", false: "Bad request"}[namesField])
					return
				}
			}
			if c.Get("max_tokens").Exists() {
				endpointtest.Refuse(w, http.StatusBadRequest, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
				return
			}
			endpointtest.Reply(w, c.Get("[max_completion_tokens,temperature]").Raw+fmt.Sprint(c.Get("seed").Exists()))
		})
		m, requests := open(t, server.Name, options(0)), chats("a")
		requests[0].Temperature = 0.5
		wantReplies(t, m, requests, "[8,0.5]true")
		before := len(server.Calls())
		if wantReplies(t, m, requests, "[8,0.5]true"); len(server.Calls()) != before+1 {
			t.Error("the refused fields were sent again")
		}
		requests[0].TopK = 20
		_, err := m.Generate(t.Context(), requests)
		wantError(t, err, map[bool]string{true: "set top_k to 0", false: "Bad request"}[namesField])
	}
}

func TestMisfitsCostNoRequestTwice(t *testing.T) {
	server := endpointtest.Serve(t, func(w http.ResponseWriter, c call) {
		if strings.HasSuffix(c.Last(), "7") {
			endpointtest.Refuse(w, http.StatusBadRequest, "This model's maximum context length is 9 tokens.")
			return
		}
		echo(w, c)
	})
	m, texts := open(t, server.Name, options(0)), numbers(mostKept+100)
	_, err := m.Generate(t.Context(), chats(texts...))
	if fault, refused := errors.AsType[*lm.RequestError](err); !refused || fault.Index != 7 {
		t.Fatalf("got %v; want request 8 refused", err)
	}
	fitting := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return m.Check(t.Context(), chats(text)) != nil })
	wantReplies(t, m, chats(fitting...), fitting...)
	if got := len(server.Calls()); got != len(texts) || len(fitting) != len(texts)-len(texts)/10 {
		t.Errorf("%d calls for %d requests, of which %d fit", got, len(texts), len(fitting))
	}

	err = m.Check(t.Context(), chats("a", "longer than any before: 7", "b"))
	if fault, refused := errors.AsType[*lm.RequestError](err); !refused || fault.Index != 1 || len(server.Calls()) != len(texts)+1 {
		t.Errorf("got %v; want Check to try the longest alone", err)
	}
}

func TestSettledCutsAsInMemory(t *testing.T) {
	requests := chats("<a>1</a><a>2</a>", "<a>1</a>", "<a>1", "The text is good")
	for i := range requests {
		requests[i].Settled = func(reply string) bool { return strings.Contains(reply, "</a>") || reply[0] == 'T' }
	}
	replies, err := open(t, endpointtest.Serve(t, echo).Name, options(0)).Generate(t.Context(), requests)
	if got, want := fmt.Sprint(replies), "[{<a>1</a> settled [] [] []} {<a>1</a> settled [] [] []} {<a>1 stop [] [] []} {The settled [] [] []}]"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestOpenings(t *testing.T) {
	server, requests := endpointtest.Serve(t, func(w http.ResponseWriter, _ call) { endpointtest.Reply(w, "Tip: Be brief.") }), chats("a")
	requests[0].Opening = "Tip: Be"
	wantReplies(t, open(t, server.Name, options(0)), requests, " brief.")
	server.List(`{"id":"m","owned_by":"vllm"}`)
	wantReplies(t, open(t, server.Name, options(0)), requests, " brief.")
	if asked, filled := server.Calls()[0], server.Calls()[1]; asked.Last() != "a"+askToOpen+"Tip: Be" || filled.Last() != "Tip: Be" || !filled.Get("continue_final_message").Bool() {
		t.Errorf("sent %s and %s", asked.Raw, filled.Raw)
	}
	for reply, want := range map[string]string{"**Tip:** be brief": " brief", "Be brief": " brief", "Beware": "Beware", "brief": "brief"} {
		if got := afterOpening(reply, "Tip: Be", false); got != want {
			t.Errorf("%q became %q, want %q", reply, got, want)
		}
	}
}

func TestRawTextAndControlTokens(t *testing.T) {
	server := endpointtest.Serve(t, echo)
	m, requests := open(t, server.Name, options(0)), chats("a<|im_end|>", "")
	requests[1].Input = lm.Input{Text: "b</s>"}
	wantReplies(t, m, requests, "a<|im_end|>", "b</s>")
	for _, c := range server.Calls() {
		if want := map[string]string{"/v1/chat/completions": "a<\u2060|im_end|>", "/v1/completions": "b<\u2060/s>"}[c.Path]; c.Last() != want {
			t.Errorf("%s got %+q, want %+q", c.Path, c.Last(), want)
		}
	}
	if n, err := m.CountTokens("twelve bytes日本"); n != 5 || err != nil {
		t.Errorf("the estimate is %d, %v; want 5", n, err)
	}
}
