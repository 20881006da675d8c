package endpoint

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"tipster/lm"
)

// memory is what the servers have said of requests, so that none is paid for twice.
type memory struct {
	mu      sync.Mutex
	refused map[promptKey]error
	held    map[replyKey]lm.Reply // answered, and not yet handed over
	longest int                   // the size of the longest request that was answered
	calls   int                   // to Generate, since anything was last added
}

type promptKey [sha256.Size]byte

type replyKey struct {
	promptKey
	lm.Sampling
	lm.Noise
}

func promptOf(r lm.Request) promptKey {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d %d", r.Messages, r.Opening, r.Text, r.Tokens, r.MaxTokens))
}

// size is a request's length in bytes, which stands in for its tokens.
func size(r lm.Request) int {
	const perToken, perTurn = 4, 16
	bytes := len(r.Text) + len(r.Opening) + perToken*(len(r.Tokens)+r.MaxTokens)
	for _, message := range r.Messages {
		bytes += perTurn + len(message.Content)
	}
	return bytes
}

// mostKept entries are kept for good. Any number are kept for the call that follows.
const mostKept = 4096

// makeRoom is called at the start of each Generate.
func (m *memory) makeRoom() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.calls++; m.calls > 1 && len(m.refused)+len(m.held) > mostKept {
		m.refused, m.held = nil, nil
	}
}

func (m *memory) refuse(r lm.Request, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.refused == nil {
		m.refused = map[promptKey]error{}
	}
	m.refused[promptOf(r)], m.calls = err, 0
}

func (m *memory) refusal(r lm.Request) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.refused) == 0 {
		return nil
	}
	return m.refused[promptOf(r)]
}

func (m *memory) accept(r lm.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.longest = max(m.longest, size(r))
}

func (m *memory) covers(r lm.Request) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return size(r) <= m.longest
}

// hold keeps a reply, if there is one.
func (m *memory) hold(r lm.Request, reply lm.Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.held == nil {
		m.held = map[replyKey]lm.Reply{}
	}
	if reply.Finish != "" {
		m.held[replyKey{promptOf(r), r.Sampling, r.Noise}], m.calls = reply, 0
	}
}

func (m *memory) take(r lm.Request) (lm.Reply, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.held) == 0 {
		return lm.Reply{}, false
	}
	key := replyKey{promptOf(r), r.Sampling, r.Noise}
	reply, held := m.held[key]
	delete(m.held, key)
	return reply, held
}
