package endpoint

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"tipster/lm"
)

// Generate implements lm.Generator. Replies have no token ids.
//
// A server tells that a prompt is too long only when it is sent. So all the requests are sent
// before the first such one is reported. Check then knows the others, and the replies are kept for
// the call that leaves those out.
func (m *Model) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	if err := m.knownFault(requests); err != nil {
		return nil, err
	}
	m.memory.makeRoom()
	replies := make([]lm.Reply, len(requests))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(m.Concurrency)
	for i := 0; i < len(requests) && running.Err() == nil; i++ {
		group.Go(func() (err error) {
			replies[i], err = m.obtain(running, requests[i])
			return err
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	if err := m.knownFault(requests); err != nil {
		for i, reply := range replies {
			m.memory.hold(requests[i], reply)
		}
		return nil, err
	}
	for i, reply := range replies {
		if reply.Finish == "" { // refused, and then forgotten by another call
			return m.Generate(ctx, requests)
		}
		replies[i] = settle(ctx, reply, requests[i].Settled)
	}
	return replies, ctx.Err()
}

// Check implements lm.Checker, as far as a server allows. It knows the requests that were refused
// before. It sends the longest, unless one as long has been answered, and keeps the reply.
func (m *Model) Check(ctx context.Context, requests []lm.Request) error {
	if err := m.knownFault(requests); err != nil || len(requests) == 0 {
		return err
	}
	longest := 0
	for i := range requests {
		if size(requests[i]) > size(requests[longest]) {
			longest = i
		}
	}
	if m.memory.covers(requests[longest]) {
		return nil
	}
	reply, err := m.obtain(ctx, requests[longest])
	m.memory.hold(requests[longest], reply)
	return cmp.Or(err, m.knownFault(requests))
}

// obtain gives a reply that was kept, or else asks. It gives an empty one for a prompt that is too long.
func (m *Model) obtain(ctx context.Context, r lm.Request) (lm.Reply, error) {
	if reply, held := m.memory.take(r); held {
		return reply, nil
	}
	reply, err := m.ask(ctx, r)
	switch {
	case tooLong(err):
		m.memory.refuse(r, errors.New(err.Error())) // without the server's whole answer
		return lm.Reply{}, nil
	case err == nil:
		m.memory.accept(r)
	}
	return reply, err
}

// knownFault finds the first request that is wrong in itself, or has been refused.
func (m *Model) knownFault(requests []lm.Request) error {
	for i, r := range requests {
		err := cmp.Or(r.Validate(), m.memory.refusal(r))
		switch {
		case r.Logprobs:
			return errors.New("an endpoint gives no log-probabilities")
		case len(r.Messages)+len(r.Text)+len(r.Tokens) == 0:
			err = errors.New("the input is empty; give messages, text or tokens")
		}
		if err != nil {
			return &lm.RequestError{Index: i, Err: err}
		}
	}
	return nil
}
