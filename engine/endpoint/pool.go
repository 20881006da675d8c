package endpoint

import (
	"cmp"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	longestShunning = 5 * time.Minute
	noteInterval    = 30 * time.Second
)

// server is one of an endpoint's addresses.
type server struct {
	base     *url.URL
	verified atomic.Bool // it has been seen to serve the model, since it was last down

	// The pool's lock guards the rest.
	busy, failures int       // requests in flight; failures in a row
	used           int       // the pool's count of tries when it was last taken
	pausedUntil    time.Time // by Retry-After: nothing is sent before
	shunnedUntil   time.Time // after a failure: others come first
	notedAt        time.Time
}

// pool shares requests among servers.
type pool struct {
	mu      sync.Mutex
	servers []*server
	tries   int
}

// best is the server to try next. The caller holds the lock.
func (p *pool) best(now time.Time) *server {
	trouble := func(s *server) int {
		if s.shunnedUntil.After(now) {
			return s.failures
		}
		return 0
	}
	pause := func(s *server) time.Duration { return max(0, s.pausedUntil.Sub(now)) }
	return slices.MinFunc(p.servers, func(a, b *server) int {
		// A server that is down must not come before one that only asks for a pause.
		return cmp.Or(cmp.Compare(trouble(a), trouble(b)), cmp.Compare(pause(a), pause(b)), cmp.Compare(a.busy, b.busy), cmp.Compare(a.used, b.used))
	})
}

// take gives a server to be released later, or else the time until one may be asked.
func (p *pool) take() (*server, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	s := p.best(now)
	if s.pausedUntil.After(now) {
		return nil, s.pausedUntil.Sub(now)
	}
	p.tries++
	s.busy, s.used = s.busy+1, p.tries
	return s, 0
}

// release records a try that was answered, or given up by the caller.
func (p *pool) release(s *server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.busy, s.failures = s.busy-1, 0
}

// releaseFailed records a try that failed. It reports whether another server is in good standing,
// and whether it is time to tell the user.
func (p *pool) releaseFailed(s *server, f *failure, took time.Duration) (spare, tell bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	s.busy--
	if f.retryAfter == 0 {
		// The longer a server takes to fail, the less often it is worth a try.
		s.shunnedUntil = now.Add(min(time.Second<<min(s.failures, 10), longestShunning) + 10*took)
		s.failures++
	} else if until := now.Add(f.retryAfter); until.After(s.pausedUntil) {
		s.pausedUntil = until
	}
	if tell = now.Sub(s.notedAt) >= noteInterval; tell {
		s.notedAt = now
	}
	next := p.best(now)
	return next != s && next.failures == 0 && !next.pausedUntil.After(now), tell
}
