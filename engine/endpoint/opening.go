package endpoint

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"tipster/lm"
)

const askToOpen = "\n\nBegin your reply with exactly these words, and carry on from them:\n"

// open has a reply begin with the input's opening: as a prefill where the server has that, and
// otherwise by asking.
func (m *Model) open(body fields, in lm.Input) {
	messages := slices.Clone(in.Messages)
	if !m.prefills {
		messages[len(messages)-1].Content += askToOpen + in.Opening
		body["messages"], body[maxTokens] = messages, body[maxTokens].(int)+2*estimateTokens(in.Opening)
		return
	}
	body["messages"] = append(messages, lm.Message{Role: lm.Assistant, Content: in.Opening})
	if m.served.Owner != llamaServer {
		body["continue_final_message"], body["add_generation_prompt"] = true, false
	}
}

// findPrefill asks llama-server, where a flag or a reasoning template can turn prefill off. Unknown
// servers are taken to have none, as most would start a new turn without a word.
func (m *Model) findPrefill(ctx context.Context) (prefills bool, _ error) {
	if m.served.Owner != llamaServer {
		return m.served.Owner == vLLM || m.served.Owner == sgLang, nil
	}
	const opening = "Well"
	chat := []lm.Message{{Role: lm.User, Content: "Hello"}, {Role: lm.Assistant, Content: opening}}
	err := m.post(ctx, "../apply-template", fields{"model": m.name, "messages": chat}, func(answer gjson.Result) *failure {
		prefills = strings.HasSuffix(answer.Get("prompt").Str, opening)
		return nil
	})
	if isRefusal(err) {
		return false, nil
	}
	return prefills, err
}

// afterOpening removes the opening from a reply that repeats it. A model that was only asked to may
// give just its last words, or add emphasis.
func afterOpening(reply, opening string, prefilled bool) string {
	if prefilled {
		return strings.TrimPrefix(reply, opening)
	}
	words := strings.Fields(strings.ToValidUTF8(opening, "\uFFFD"))
	for i, w := range words {
		words[i] = regexp.QuoteMeta(w)
	}
	for ; len(words) > 0; words = words[1:] {
		pattern := `(?i)^[\s*]*` + strings.Join(words, `[\s*]*`)
		if word.MatchString(pattern[len(pattern)-1:]) {
			pattern += `\b`
		}
		if echo := regexp.MustCompile(pattern + `\**`).FindString(reply); echo != "" {
			return reply[len(echo):]
		}
	}
	return reply
}
