package endpoint

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// mostBytes bounds a response. A list of models, or a reply of a million tokens, is smaller.
const mostBytes = 16 << 20

func newClient(concurrency int) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy: func(r *http.Request) (*url.URL, error) {
				if r.URL.Scheme != "https" { // a proxy would read the key
					return nil, nil
				}
				return http.ProxyFromEnvironment(r)
			},
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			MaxIdleConnsPerHost: concurrency,
			IdleConnTimeout:     time.Minute,
		},
		// The rows and the key go only where the user said.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// failure is a try that gave no result.
type failure struct {
	message     string // fit to show
	said        string // the server's own words, which may hold a key
	status      int    // 0 if the server gave none that tells the cause
	passing     bool   // another try may succeed
	unreachable bool
	retryAfter  time.Duration
}

func (f *failure) Error() string { return f.message }

// isRefusal reports whether a server answered that it will never do as it was asked.
func isRefusal(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && !f.passing && f.status != 0
}

// exchange makes one try: a GET if body is nil. The path is from the server's /v1.
func (m *Model) exchange(ctx context.Context, s *server, path string, body fields) (gjson.Result, *failure) {
	ctx, cancel := context.WithTimeout(ctx, m.Timeout)
	defer cancel()
	response, content, err := m.roundTrip(ctx, s, path, body)
	switch {
	case err != nil && ctx.Err() != nil:
		return gjson.Result{}, &failure{message: fmt.Sprintf("no answer within %v (the setting request_timeout)", m.Timeout), passing: true}
	case err != nil:
		return gjson.Result{}, m.networkFailure(err)
	case len(content) > mostBytes:
		return gjson.Result{}, &failure{message: fmt.Sprintf("its answer is over %d MiB", mostBytes>>20)}
	}
	answer := gjson.Result{}
	if json.Valid(content) { // unlike gjson's, this check bounds the nesting
		answer = gjson.ParseBytes(content)
	}
	switch fault := answer.Get("error"); {
	case response.StatusCode != http.StatusOK || fault.Type != gjson.Null && fault.String() != "" || answer.Get("object").Str == "error":
		return gjson.Result{}, m.serverFailure(s, response, answer, string(content))
	case !answer.Exists():
		page := strings.HasPrefix(response.Header.Get("Content-Type"), "text/html")
		return gjson.Result{}, &failure{message: "its answer is cut off or is not JSON: " + m.keys.quote(string(content)), status: http.StatusOK, passing: !page || body != nil}
	}
	return answer, nil
}

func (m *Model) roundTrip(ctx context.Context, s *server, path string, body fields) (*http.Response, []byte, error) {
	method, payload := http.MethodGet, []byte(nil)
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return nil, nil, err
		}
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, s.base.JoinPath(path).String(), bytes.NewReader(payload))
	if err != nil {
		return nil, nil, err
	}
	// An idle connection holds one of llama-server's few threads for seconds, while other requests wait.
	request.Close = m.served.Owner == llamaServer
	request.Header.Set("Content-Type", "application/json")
	if key := m.keys[origin(s.base)]; key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := m.client.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, mostBytes+1))
	return response, content, err
}

func (m *Model) networkFailure(err error) *failure {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	operation, ok := errors.AsType[*net.OpError](err)
	return &failure{
		message:     "the connection failed: " + m.keys.quote(err.Error()),
		passing:     !untrusted && !errors.Is(err, http.ErrSchemeMismatch),
		unreachable: ok && operation.Op == "dial",
	}
}

func (m *Model) serverFailure(s *server, response *http.Response, answer gjson.Result, content string) *failure {
	f := &failure{said: content, status: response.StatusCode, retryAfter: retryAfter(response.Header, time.Now())}
	if code := max(answer.Get("error.code").Int(), answer.Get("code").Int()); f.status == http.StatusOK && code >= 400 && code < 600 {
		f.status = int(code)
	}
	words := m.keys.quote(cmp.Or(answer.Get("error.message").Str, answer.Get("error").Str, answer.Get("message").Str, answer.Get("detail").Str, content))
	switch status := f.status; {
	case status == http.StatusUnauthorized: // its words tend to show the ends of the key
		words = m.keys.advice(s.base)
	case status == http.StatusForbidden:
		words += "; perhaps " + m.keys.advice(s.base)
	case status >= 300 && status < 400:
		words = fmt.Sprintf("it redirects to %q, and no redirect is followed; name that server if you trust it", m.keys.quote(response.Header.Get("Location")))
	case status == http.StatusTooManyRequests:
		f.passing = !strings.Contains(content, "insufficient_quota")
	case status >= 500:
		// Some versions of llama-server give this status for a prefill that the template cannot take.
		f.passing = status != http.StatusNotImplemented && !strings.Contains(content, "prefill is incompatible")
	default:
		f.passing = status == http.StatusOK || status == http.StatusRequestTimeout || status == http.StatusConflict
	}
	f.message = fmt.Sprintf("status %d: %s", f.status, words)
	return f
}

// retryAfter reads seconds or a date. A date is taken against the server's own clock.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return max(0, date.Sub(now))
}
