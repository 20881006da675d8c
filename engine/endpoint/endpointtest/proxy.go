package endpointtest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync/atomic"
	"testing"
)

// Flaky is a proxy that spoils every fifth request, in each of six ways in turn.
type Flaky struct {
	Name     string // its address, with /v1
	Requests atomic.Int64
}

// Spoil puts a Flaky before the server at a URL.
func Spoil(t testing.TB, server string) *Flaky {
	target, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	flaky, forward := &Flaky{}, httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n := flaky.Requests.Add(1)
		if n%5 != 0 {
			forward.ServeHTTP(w, r)
			return
		}
		switch way := n / 5 % 6; way {
		case 0:
			panic(http.ErrAbortHandler) // drops the connection
		case 1:
			_, _ = io.Copy(io.Discard, r.Body) // or the client's leaving would go unseen
			<-r.Context().Done()
		case 2, 3:
			whole := httptest.NewRecorder()
			forward.ServeHTTP(whole, r)
			if way == 2 { // otherwise only the JSON shows the cut
				w.Header().Set("Content-Length", strconv.Itoa(whole.Body.Len()))
			}
			_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
		case 4:
			w.Header().Set("Retry-After", "0.05")
			Refuse(w, http.StatusTooManyRequests, "slow down")
		case 5:
			Refuse(w, http.StatusInternalServerError, "oops")
		}
	}))
	t.Cleanup(proxy.Close)
	flaky.Name = proxy.URL + "/v1"
	return flaky
}
