package endpoint

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"tipster/engine/endpoint/endpointtest"
)

func TestUsageCountsOnlyAcceptedReplies(t *testing.T) {
	var calls atomic.Int32
	server := endpointtest.Serve(t, func(w http.ResponseWriter, c call) {
		finish := "length"
		if calls.Add(1) == 1 {
			finish = "abort"
		}
		fmt.Fprintf(w, `{"choices":[{"finish_reason":%q,"message":{"content":%q}}],"usage":{"prompt_tokens":5,"completion_tokens":8}}`, finish, c.Last())
	})
	m := open(t, server.Name, options(1))
	wantReplies(t, m, chats("a", "b", "c"), "a", "b", "c")
	if got := m.Usage(); got != (Usage{15, 24}) {
		t.Errorf("got %+v after %d calls", got, calls.Load())
	}
}

func TestLlamaServerIsLeftNoIdleConnection(t *testing.T) {
	for owner, want := range map[string]string{llamaServer: "close", vLLM: ""} {
		server := endpointtest.Serve(t, echo)
		server.List(fmt.Sprintf(`{"id":"m","owned_by":%q}`, owner))
		wantReplies(t, open(t, server.Name, options(0)), chats("a"), "a")
		if got := server.Calls()[0].Header.Get("Connection"); got != want {
			t.Errorf("%s got the Connection header %q, want %q", owner, got, want)
		}
	}
}
