package endpoint

import (
	"sync/atomic"

	"github.com/tidwall/gjson"
)

// Usage adds up the servers' own counts of the tokens in the replies that were accepted.
type Usage struct {
	PromptTokens, GeneratedTokens int64
}

// Usage is the total since Open. A reply that came with no counts adds nothing.
func (m *Model) Usage() Usage {
	return Usage{m.meter.prompt.Load(), m.meter.generated.Load()}
}

type meter struct{ prompt, generated atomic.Int64 }

func (m *meter) add(answer gjson.Result) {
	m.prompt.Add(answer.Get("usage.prompt_tokens").Int())
	m.generated.Add(answer.Get("usage.completion_tokens").Int())
}
