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
