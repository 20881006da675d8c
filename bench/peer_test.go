package bench

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tipster/engine/endpoint"
	"tipster/engine/endpoint/endpointtest"
)

func TestAPeerHasARatioOnlyForTheSameWork(t *testing.T) {
	workload := Workload{Name: "small", work: grid{prompts: 2, inputs: 3, input: sentence, sampling: sampled(7)}}
	pass := Pass{Seconds: 2, PromptTokens: 60, GeneratedTokens: 42}
	ours := Result{Pass: pass, workload: workload, seed: 5, passes: []Pass{pass, pass}}
	for usage, note := range map[string]string{
		`{"prompt_tokens":10,"completion_tokens":7}`: "",
		`{"prompt_tokens":10,"completion_tokens":6}`: "generated 36 tokens, not 42",
		`{"prompt_tokens":11,"completion_tokens":7}`: "66 prompt tokens, not 60",
		`null`: "no usage counts",
	} {
		server := endpointtest.Serve(t, func(w http.ResponseWriter, _ endpointtest.Call) {
			fmt.Fprintf(w, `{"choices":[{"finish_reason":"length","message":{"content":"a"}}],"usage":%s}`, usage)
		})
		model, err := endpoint.Open(t.Context(), server.Name, endpoint.Options{Concurrency: 1, Timeout: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		got := ours.TimePeer(t.Context(), "p", model)
		if got.Error != "" || len(got.AllSeconds) != 2 || !strings.Contains(got.Note, note) ||
			note == "" && got.Ratio != got.Seconds/2 || note != "" && got.Ratio != 0 {
			t.Errorf("with the usage %s, got %+v", usage, got)
		}

		var chats []string
		for _, call := range server.Calls() {
			chats = append(chats, call.Get("messages.0.content").Str+call.Last())
			if !call.Get("ignore_eos").Bool() || call.Get("top_k").Int() != 20 {
				t.Fatalf("sent %s", call.Raw)
			}
		}
		const warmUp = 8
		for i, request := range workload.Requests(5) {
			if chats[warmUp+i] != request.Messages[0].Content+request.Messages[1].Content {
				t.Errorf("request %d is not the one that the engine gets", i)
			}
		}
		if slices.Sort(chats); len(slices.Compact(chats)) != 2*(warmUp+6) {
			t.Errorf("the warm-ups and passes do not each have text of their own")
		}
	}
}
