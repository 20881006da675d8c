// Package endpoint uses a model on OpenAI-compatible servers as an lm.Generator. It has no cgo.
//
// A request that fails is tried again and, if it still fails, is an error: it never passes for a
// reply. A key goes only to the server that the environment gives it for, and into no error or reply.
package endpoint

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"tipster/lm"
)

// Options bound the traffic to an endpoint.
type Options struct {
	Concurrency int           // requests in flight, over all of its servers
	Timeout     time.Duration // for one try of one request
	Retries     int           // further tries of a request that failed
	// Note, if set, is told of servers that fail or refuse a setting. Any goroutine may call it.
	Note func(format string, values ...any)
}

// Model is an lm.Generator, lm.Checker and lm.Counter. It is no lm.Scorer: servers do not give the
// probability of a reply that they did not write. It is safe for concurrent use.
type Model struct {
	Options
	name     string // of the model, as it is asked for
	served   listing
	keys     keyring
	client   *http.Client
	slots    chan struct{}
	pool     pool
	lifetime context.Context // for CountTokens, which is given none

	prefills bool     // the servers can carry on from the start of a reply
	dropped  sync.Map // the names of the fields that the servers refuse
	controls controls
	memory   memory
	meter    meter
}

// Open finds out what the servers of a name such as http://host/v1#model serve. The model can be
// used until ctx ends.
func Open(ctx context.Context, name string, options Options) (*Model, error) {
	if options.Concurrency < 1 || options.Timeout <= 0 || options.Retries < 0 {
		return nil, errors.New("an endpoint needs a concurrency of 1 or more, a time-out above 0, and 0 or more retries")
	}
	address, err := lm.ParseEndpoint(name)
	if err != nil {
		return nil, err
	}
	keys, err := readKeys()
	if err != nil {
		return nil, err
	}
	if keys.areIn(name) {
		return nil, errors.New("the endpoint's name holds a key, and would be logged and stored; leave the key to the environment")
	}
	if options.Note == nil {
		options.Note = func(string, ...any) {}
	}
	m := &Model{
		Options: options, name: address.Model, keys: keys.only(address.URLs), client: newClient(options.Concurrency),
		slots: make(chan struct{}, options.Concurrency), lifetime: ctx,
	}
	for _, base := range address.URLs {
		m.pool.servers = append(m.pool.servers, &server{base: base})
	}
	if err := m.meet(ctx); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Close frees idle connections.
func (m *Model) Close() { m.client.CloseIdleConnections() }

// Served is the name that the server gives the model.
func (m *Model) Served() string { return m.served.ID }

// Hash identifies the model as far as the server describes it. It outlasts a restart.
func (m *Model) Hash() string { return m.served.hash() }

// Render shows an input turn by turn, since the template is the server's.
func (m *Model) Render(in lm.Input) (string, error) {
	in, err := m.defuse(m.lifetime, in)
	var text strings.Builder
	for _, message := range in.Messages {
		fmt.Fprintf(&text, "[%s]\n%s\n", message.Role, message.Content)
	}
	return text.String() + in.Text + in.Opening, err
}
