// Package endpointtest has OpenAI-compatible servers for tests: a made-up one, a proxy that fails,
// and the real llama-server. All listen on 127.0.0.1.
package endpointtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Call is a request for a reply.
type Call struct {
	gjson.Result // its body
	Path         string
	Header       http.Header
}

// Last is the text of the last message, or the raw prompt.
func (c Call) Last() string { return c.Get("messages|@reverse|0.content").Str + c.Get("prompt").Str }

// Server is a made-up server.
type Server struct {
	*httptest.Server
	Name string // its address, with /v1

	mu     sync.Mutex
	models string
	calls  []Call
}

// Serve starts a server of one model, m, that leaves each call to answer.
func Serve(t testing.TB, answer func(http.ResponseWriter, Call)) *Server {
	s := &Server{models: `{"id":"m"}`}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a call that was given up gets no further than its answer
		call := Call{gjson.ParseBytes(body), r.URL.Path, r.Header}
		s.mu.Lock()
		models, asked := s.models, strings.HasSuffix(call.Path, "completions")
		if asked {
			s.calls = append(s.calls, call)
		}
		s.mu.Unlock()
		switch {
		case asked:
			answer(w, call)
		case call.Path == "/v1/models" && models != "":
			fmt.Fprintf(w, `{"data":[%s]}`, models)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	s.Name = s.URL + "/v1"
	return s
}

// List sets the entries of /models, as JSON. With none, the server has no such page.
func (s *Server) List(models string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.models = models
}

// Calls are those so far.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Reply answers a call of either kind with a finished text.
func Reply(w http.ResponseWriter, text string) {
	quoted, _ := json.Marshal(text) // any string has a JSON form
	fmt.Fprintf(w, `{"choices":[{"finish_reason":"stop","text":%s,"message":{"content":%[1]s}}]}`, quoted)
}

// Refuse answers with an error in OpenAI's form.
func Refuse(w http.ResponseWriter, status int, message string) {
	quoted, _ := json.Marshal(message)
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":{"message":%s}}`, quoted)
}
