package endpoint

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
)

// The programs that name themselves as a model's owner, and offer more than OpenAI's interface.
const (
	llamaServer = "llamacpp"
	vLLM        = "vllm"
	sgLang      = "sglang"
)

// listing is what a server says of a model. It leaves out what a restart changes, such as the date.
type listing struct {
	ID    string `json:"id"`
	Owner string `json:"owned_by"`
	Root  string `json:"root"` // the weights behind an alias
	Meta  struct {
		Parameters int64 `json:"n_params"`
		Bytes      int64 `json:"size"`
		Vocabulary int64 `json:"n_vocab"`
	} `json:"meta"`

	unlisted bool
}

func (l listing) hash() string {
	if path.IsAbs(l.ID) { // replicas may keep the same weights in different folders
		l.ID = path.Base(l.ID)
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %v %v", l.ID, path.Base(l.Root), l.Meta, l.unlisted)))
}

// meet learns the model from the first server that answers. The others are verified when first used.
func (m *Model) meet(ctx context.Context) error {
	err := m.retry(ctx, func(s *server) *failure {
		served, f := m.list(ctx, s)
		if f == nil {
			s.verified.Store(true)
			if m.served = served; m.name == "" {
				m.name = served.ID
			}
		}
		return f
	})
	if err == nil {
		m.prefills, err = m.findPrefill(ctx)
	}
	return err
}

// verify keeps the replies of different models from being mixed.
func (m *Model) verify(ctx context.Context, s *server) *failure {
	if s.verified.Load() {
		return nil
	}
	served, f := m.list(ctx, s)
	if f == nil && served.hash() != m.Hash() {
		return &failure{message: fmt.Sprintf("it does not list the same model as the %q that this command began with", m.served.ID)}
	}
	s.verified.Store(f == nil)
	return f
}

// list finds the model among a server's. A name that is not listed may be an alias, so it is left
// for the server to refuse.
func (m *Model) list(ctx context.Context, s *server) (listing, *failure) {
	answer, f := m.exchange(ctx, s, "models", nil)
	if f != nil && (f.passing || f.status == 0 || f.status == http.StatusUnauthorized || f.status/100 == 3) {
		return listing{}, f
	}
	var listed []listing
	var names []string
	for _, entry := range answer.Get("data").Array() {
		var l listing
		_ = json.Unmarshal([]byte(entry.Raw), &l) // a field of another type stays empty
		if l.ID != "" && !m.keys.areIn(l.ID) {
			listed, names = append(listed, l), append(names, l.ID)
		}
	}
	switch at := slices.Index(names, m.name); {
	case at >= 0:
		return listed[at], nil
	case len(listed) == 1 && (m.name == "" || listed[0].Owner == llamaServer || listed[0].Owner == sgLang): // these answer to any name
		return listed[0], nil
	case m.name != "":
		return listing{ID: m.name, unlisted: true}, nil
	case len(listed) > 1:
		return listing{}, &failure{message: fmt.Sprintf("it has %d models; add #MODEL to the address, with one of: %s", len(listed), m.keys.quote(strings.Join(names, ", ")))}
	}
	return listing{}, &failure{message: "it lists no models; check the address, which tends to end in /v1, and add #MODEL to it"}
}
