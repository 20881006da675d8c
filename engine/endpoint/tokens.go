package endpoint

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"tipster/lm"
)

// CountTokens implements lm.Counter. It is an estimate if the server has no /tokenize.
func (m *Model) CountTokens(text string) (int, error) {
	ids, err := m.tokenize(m.lifetime, text, false)
	if len(ids) == 0 {
		return estimateTokens(text), err
	}
	return len(ids), err
}

// estimateTokens takes four ASCII characters, or any other one, for a token.
func estimateTokens(text string) int {
	quarters := 0
	for _, r := range text {
		if quarters++; r >= utf8.RuneSelf {
			quarters += 3
		}
	}
	return (quarters + 3) / 4
}

// tokenize gives no ids if the server has no such service. Only llama-server heeds obeyControls.
func (m *Model) tokenize(ctx context.Context, text string, obeyControls bool) (ids []int64, _ error) {
	const path = "../tokenize"
	body := fields{"model": m.name, "prompt": lm.Defuse(text), "add_special_tokens": false}
	if m.served.Owner == llamaServer {
		body = fields{"model": m.name, "content": text, "parse_special": obeyControls}
	}
	if _, lacking := m.dropped.Load(path); lacking || !slices.Contains([]string{llamaServer, vLLM, sgLang}, m.served.Owner) {
		return nil, nil
	}
	err := m.post(ctx, path, body, func(answer gjson.Result) *failure {
		for _, id := range answer.Get("tokens").Array() {
			ids = append(ids, id.Int())
		}
		return nil
	})
	if isRefusal(err) {
		m.dropped.Store(path, true)
		return nil, nil
	}
	return ids, err
}

// tag is the shape of a control token that lm.Defuse may not know.
var tag = regexp.MustCompile(`<[^\s<>\x{2060}]{1,64}>|\[[^\s\[\]<>\x{2060}]{1,64}\]`)

// controls remembers which tags llama-server would obey.
type controls struct {
	mu     sync.Mutex
	obeyed map[string]bool
}

const mostTags = 1 << 16

// defuse keeps the control tokens in an input text.
func (m *Model) defuse(ctx context.Context, in lm.Input) (lm.Input, error) {
	in.Messages = slices.Clone(in.Messages)
	texts := []*string{&in.Text, &in.Opening}
	for i := range in.Messages {
		texts = append(texts, &in.Messages[i].Content)
	}
	var tags []string
	for _, text := range texts {
		if *text = lm.Defuse(*text); m.served.Owner == llamaServer {
			tags = append(tags, tag.FindAllString(*text, -1)...)
		}
	}
	if len(tags) == 0 {
		return in, nil
	}
	c := &m.controls
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.obeyed == nil || len(c.obeyed) > mostTags {
		c.obeyed = map[string]bool{}
	}
	slices.Sort(tags)
	tags = slices.DeleteFunc(slices.Compact(tags), func(t string) bool { _, known := c.obeyed[t]; return known })
	err := m.sortTags(ctx, tags)
	for _, text := range texts {
		*text = tag.ReplaceAllStringFunc(*text, func(t string) string {
			if c.obeyed[t] {
				return t[:1] + lm.Joiner + t[1:]
			}
			return t
		})
	}
	return in, err
}

// sortTags finds the tags whose ids change when control tokens are obeyed. They are few, so it halves the list.
func (m *Model) sortTags(ctx context.Context, tags []string) error {
	if len(tags) == 0 {
		return nil
	}
	plain, err := m.tokenize(ctx, strings.Join(tags, " "), false)
	if err != nil {
		return err
	}
	obeyed, err := m.tokenize(ctx, strings.Join(tags, " "), true)
	if err != nil {
		return err
	}
	if differ := !slices.Equal(plain, obeyed); !differ || len(tags) == 1 {
		for _, t := range tags {
			m.controls.obeyed[strings.Clone(t)] = differ
		}
		return nil
	}
	if err := m.sortTags(ctx, tags[:len(tags)/2]); err != nil {
		return err
	}
	return m.sortTags(ctx, tags[len(tags)/2:])
}
