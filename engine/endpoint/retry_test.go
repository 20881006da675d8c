package endpoint

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tipster/engine/endpoint/endpointtest"
)

func TestRetryAfterIsRead(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	date := func(d time.Duration) string { return now.Add(d).Format(http.TimeFormat) }
	for _, c := range []struct {
		value, sent string
		want        time.Duration
	}{
		{"3", "", 3 * time.Second}, {"0.5", "", time.Second / 2}, {"-1", "", 0}, {"NaN", "", 0}, {"", "", 0}, {"1e300", "", 1e9 * time.Second},
		{date(time.Minute), "", time.Minute}, {date(-time.Minute), "", 0}, {date(time.Hour + time.Second), date(time.Hour), time.Second},
	} {
		if got := retryAfter(http.Header{"Retry-After": {c.value}, "Date": {c.sent}}, now); got != c.want {
			t.Errorf("%q gives %v, want %v", c.value, got, c.want)
		}
	}
}

func TestRetries(t *testing.T) {
	t.Parallel()
	var tries atomic.Int32
	server := endpointtest.Serve(t, func(w http.ResponseWriter, c call) {
		switch {
		case c.Last() == "day":
			w.Header().Set("Retry-After", "86400")
			endpointtest.Refuse(w, http.StatusTooManyRequests, "tomorrow")
		case c.Last() == "never":
			endpointtest.Refuse(w, http.StatusInternalServerError, "Context size has been exceeded.")
		case tries.Add(1) == 1:
			w.Header().Set("Retry-After", "1")
			endpointtest.Refuse(w, http.StatusTooManyRequests, "later")
		default:
			echo(w, c)
		}
	})
	m, began := open(t, server.Name, options(2)), time.Now()
	if wantReplies(t, m, chats("a"), "a"); time.Since(began) < time.Second || server.Calls()[0].Raw != server.Calls()[1].Raw {
		t.Error("a retry must wait as it was told, and send the same request")
	}
	_, err := m.Generate(t.Context(), chats("never"))
	if wantError(t, err, "at try 3"); tooLong(err) {
		t.Error("a busy server passed for a long prompt")
	}
	_, err = m.Generate(t.Context(), chats("day"))
	wantError(t, err, "pause of 24h")
}

func TestCancellingEndsEveryWait(t *testing.T) {
	for _, stalls := range []bool{true, false} {
		ctx, cancel := context.WithCancel(t.Context())
		server := endpointtest.Serve(t, func(w http.ResponseWriter, _ call) {
			time.AfterFunc(50*time.Millisecond, cancel)
			if stalls {
				<-t.Context().Done()
			}
			w.Header().Set("Retry-After", "800")
			endpointtest.Refuse(w, http.StatusTooManyRequests, "later")
		})
		o := options(9)
		o.Timeout = time.Hour // so a wait that is not cancelled fails the test by outlasting it
		if _, err := open(t, server.Name, o).Generate(ctx, chats(numbers(50)...)); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
}

func TestServersShareABoundedLoad(t *testing.T) {
	t.Parallel()
	var busy atomic.Int32
	slow := func(w http.ResponseWriter, c call) {
		if busy.Add(1) > 4 {
			t.Error("more than 4 requests at a time")
		}
		time.Sleep(5 * time.Millisecond)
		busy.Add(-1)
		echo(w, c)
	}
	down, a, b := endpointtest.Serve(t, slow), endpointtest.Serve(t, slow), endpointtest.Serve(t, slow)
	down.Close()
	m, texts := open(t, strings.Join([]string{down.Name, a.Name, b.Name}, ","), options(1)), numbers(100)
	if wantReplies(t, m, chats(texts...), texts...); len(a.Calls()) < 10 || len(b.Calls()) < 10 {
		t.Errorf("the servers got %d and %d calls", len(a.Calls()), len(b.Calls()))
	}
	a.Close()
	wantReplies(t, m, chats(texts...), texts...)

	other := endpointtest.Serve(t, echo)
	other.List(`{"id":"other"}`)
	_, err := open(t, b.Name+","+other.Name, options(0)).Generate(t.Context(), chats(texts...))
	if wantError(t, err, "began with"); len(other.Calls()) > 0 {
		t.Error("another model was asked")
	}
	_, err = Open(t.Context(), down.Name, options(100))
	wantError(t, err, "at try 3")
}

const key = "sk-4f/9Qz81LmW0pXv7Tb2KdRe"

func TestAKeyGoesToItsOwnServer(t *testing.T) {
	header := func(w http.ResponseWriter, _ call) { endpointtest.Reply(w, "ok") }
	a, b, c := endpointtest.Serve(t, header), endpointtest.Serve(t, header), endpointtest.Serve(t, header)
	t.Setenv("OPENAI_API_KEY", "openai-key")
	for base, want := range map[string][]string{"": {"Bearer " + key + "=", "", ""}, b.Name: {"Bearer " + key + "=", "Bearer openai-key", ""}} {
		t.Setenv("OPENAI_BASE_URL", base)
		t.Setenv(keysVariable, a.URL+"="+key+"=, "+strings.Replace(c.URL, "http", "https", 1)+"=for-https-only")
		wantReplies(t, open(t, a.Name+","+b.Name+","+c.Name, Options{Concurrency: 1, Timeout: time.Minute}), chats("1", "2", "3"), "ok", "ok", "ok")
		for i, server := range []*endpointtest.Server{a, b, c} {
			if got := server.Calls()[len(server.Calls())-1].Header.Get("Authorization"); got != want[i] {
				t.Errorf("server %d got %q, want %q", i, got, want[i])
			}
		}
	}
	t.Setenv(keysVariable, key)
	_, err := Open(t.Context(), a.Name, options(0))
	wantNoKey(t, err, "entry 1")
}

func wantNoKey(t *testing.T, err error, phrase string) {
	t.Helper()
	if wantError(t, err, phrase); err != nil && strings.Contains(err.Error(), key[8:14]) {
		t.Errorf("the key is in: %v", err)
	}
}

func TestAKeyIsNotEchoedOrRedirected(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	server := endpointtest.Serve(t, func(w http.ResponseWriter, c call) {
		switch c.Last() {
		case "holds a key":
			endpointtest.Reply(w, "You sent "+key[:20])
		case "redirects":
			w.Header().Set("Location", elsewhere.URL+"/"+key)
			w.WriteHeader(http.StatusTemporaryRedirect)
		case "does not accept":
			endpointtest.Refuse(w, http.StatusUnauthorized, "Wrong key "+key[8:14]+"***")
		case "escaped":
			http.Error(w, "escaped "+strings.ReplaceAll(key, "/", `\/`), http.StatusBadGateway)
		case "malformed":
			connection, _, _ := http.NewResponseController(w).Hijack()
			_, _ = connection.Write([]byte(key + "\r\n\r\n"))
			connection.Close()
		default:
			endpointtest.Refuse(w, http.StatusBadRequest, "context length "+key)
		}
	})
	t.Setenv(keysVariable, server.URL+"="+key)
	m := open(t, server.Name, options(0))
	for _, phrase := range []string{"holds a key", "redirects", "does not accept", "escaped", "malformed", "no room"} {
		_, err := m.Generate(t.Context(), chats(phrase))
		wantNoKey(t, err, phrase)
	}
	_, err := Open(t.Context(), server.Name+"#"+key, options(0))
	wantNoKey(t, err, "holds a key")

	plain := endpointtest.Serve(t, func(w http.ResponseWriter, _ call) { endpointtest.Reply(w, "ask anything") })
	t.Setenv(keysVariable, plain.URL+"=anything")
	wantReplies(t, open(t, plain.Name, options(0)), chats("a"), "ask anything")
}
