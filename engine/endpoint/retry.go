package endpoint

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tidwall/gjson"
)

// The wait before a retry doubles from firstWait to longestWait.
const (
	firstWait    = 250 * time.Millisecond
	longestWait  = 30 * time.Second
	longestPause = 15 * time.Minute // that a server may ask for
	// firstContactRetries are all that an address gets if it has never answered: it is likely mistyped.
	firstContactRetries = 2
)

// retry calls try until it succeeds, fails for good or has used up its retries.
func (m *Model) retry(ctx context.Context, try func(*server) *failure) error {
	select {
	case m.slots <- struct{}{}:
		defer func() { <-m.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for tries, wait := 1, firstWait; ; tries++ {
		s, pause := m.pool.take()
		for ; s == nil; s, pause = m.pool.take() {
			if err := sleep(ctx, min(pause, time.Second)); err != nil { // another server may be free sooner
				return err
			}
		}
		began := time.Now()
		f := try(s)
		if f != nil && f.retryAfter > longestPause && len(m.pool.servers) == 1 {
			f.passing, f.status, f.message = false, 0, fmt.Sprintf("%s; it asks for a pause of %v", f.message, f.retryAfter.Round(time.Second))
		}
		if f == nil || !f.passing || ctx.Err() != nil {
			m.pool.release(s)
			if f == nil || ctx.Err() != nil {
				return ctx.Err()
			}
			return fmt.Errorf("%s: %w", s.base, f)
		}
		f.retryAfter = min(f.retryAfter, longestPause)
		spare, tell := m.pool.releaseFailed(s, f, time.Since(began))
		retries := m.Retries
		if f.unreachable {
			s.verified.Store(false) // it may come back with another model
			if m.served.ID == "" {
				retries = min(retries, firstContactRetries)
			}
		}
		if tries >= retries+len(m.pool.servers) {
			return fmt.Errorf("%s failed, at try %d and the last: %w", s.base, tries, f)
		}
		if tell {
			m.Note("%s: %v; trying again", s.base, f)
		}
		if spare {
			continue
		}
		if err := sleep(ctx, wait/2+rand.N(wait)); err != nil {
			return err
		}
		wait = min(2*wait, longestWait)
	}
}

// post sends a body to any server that has the model. An answer that read finds fault with is a failed try.
func (m *Model) post(ctx context.Context, path string, body fields, read func(gjson.Result) *failure) error {
	return m.retry(ctx, func(s *server) *failure {
		if f := m.verify(ctx, s); f != nil {
			return f
		}
		answer, f := m.exchange(ctx, s, path, body)
		if f != nil {
			return f
		}
		return read(answer)
	})
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
