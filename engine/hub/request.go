package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// errUnreachable marks a failure that trying again, or a cached copy, may get around.
var errUnreachable = errors.New("the hub cannot be reached")

func unreachable(cause error) error {
	if wrapped, ok := errors.AsType[*url.Error](cause); ok {
		cause = wrapped.Err // its URL may be signed
	}
	return fmt.Errorf("%w (%w); check the network, HTTPS_PROXY and HF_ENDPOINT, and try again", errUnreachable, cause)
}

// get requests path, from the byte at offset on, and hands a successful response to read.
func (c *Client) get(ctx context.Context, path string, offset int64, read func(*http.Response) error) error {
	base, err := url.Parse(strings.TrimRight(c.Endpoint, "/"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return errors.New("HF_ENDPOINT is not a web address; set it to one like https://huggingface.co, or unset it")
	}
	timeout := cmp.Or(c.Timeout, defaultTimeout)
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("%s sent nothing for %v", base.Host, timeout)) })
	defer watchdog.Stop()
	explain := func(err error) error { return cmp.Or(ctx.Err(), unreachable(cmp.Or(context.Cause(watched), err))) }

	request, err := http.NewRequestWithContext(watched, http.MethodGet, base.String()+path, nil)
	if err != nil {
		return explain(err)
	}
	request.Header.Set("User-Agent", "tipster")
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := (&http.Client{Transport: authorizer{base, c.Token}}).Do(request)
	if err != nil {
		return explain(err)
	}
	body := response.Body
	defer func() { _ = body.Close() }() // only read
	if err := checkStatus(response); err != nil {
		return err
	}
	response.Body = io.NopCloser(readerFunc(func(b []byte) (int, error) {
		watchdog.Reset(timeout)
		n, err := body.Read(b)
		if err != nil && !errors.Is(err, io.EOF) {
			err = explain(err)
		}
		return n, err
	}))
	return read(response)
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(b []byte) (int, error) { return read(b) }

// authorizer adds the token to each request for the hub itself. net/http's own rule would pass it
// on a redirect to a subdomain, or to another port.
type authorizer struct {
	hub   *url.URL
	token string
}

func (a authorizer) RoundTrip(request *http.Request) (*http.Response, error) {
	if a.token != "" && request.URL.Scheme == a.hub.Scheme && request.URL.Host == a.hub.Host {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// checkStatus quotes nothing that the server wrote, which could repeat the token.
func checkStatus(response *http.Response) error {
	status := response.StatusCode
	switch {
	case status == http.StatusOK || status == http.StatusPartialContent:
		return nil
	case response.Header.Get("X-Error-Code") == "GatedRepo":
		return errors.New("the model is gated; accept its terms on its hub page, and set HF_TOKEN to a token of that account")
	case status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound:
		return fmt.Errorf("not found on the hub (HTTP %d), nor is it a local path; check the spelling, and for a private or gated model set a valid HF_TOKEN", status)
	}
	return unreachable(fmt.Errorf("HTTP %d %s", status, http.StatusText(status)))
}
