package endpoint

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"tipster/lm"
)

// ask gets the whole reply to one request.
func (m *Model) ask(ctx context.Context, r lm.Request) (reply lm.Reply, err error) {
	in, err := m.defuse(ctx, r.Input)
	if err != nil {
		return reply, err
	}
	body, spare := samplingFields(r)
	path, textAt := "completions", "text"
	switch body["model"] = m.name; {
	case len(in.Messages) > 0:
		path, textAt = "chat/completions", "message.content"
		if body["messages"] = in.Messages; in.Opening != "" {
			m.open(body, in)
		}
	case in.Text != "":
		body["prompt"] = in.Text
	default:
		body["prompt"] = in.Tokens
	}
	err = m.negotiate(ctx, path, body, spare, func(answer gjson.Result) (f *failure) {
		if reply, f = m.readReply(answer, textAt, r.MaxTokens); f == nil && m.keys.areIn(reply.Text) && !m.keys.areIn(fmt.Sprint(in)) {
			return &failure{message: "its reply holds a key, and was thrown away"}
		}
		if f == nil {
			m.meter.add(answer)
		}
		return f
	})
	if err != nil {
		return lm.Reply{}, advise(err, r)
	}
	reply.Text = lm.Restore(reply.Text)
	if in.Opening != "" {
		reply.Text = afterOpening(reply.Text, r.Opening, m.prefills)
	}
	return reply, nil
}

// A reply of more bytes than these allow has not kept to its limit on tokens.
const bytesPerToken, spareBytes = 256, 64 << 10

// readReply takes nothing for a reply but a text that the model itself ended, or the limit cut off.
func (m *Model) readReply(answer gjson.Result, textAt string, limit int) (lm.Reply, *failure) {
	choice := answer.Get("choices.0")
	text, finish := choice.Get(textAt), choice.Get("finish_reason").String()
	reasoned := choice.Get("message.reasoning_content").Str+choice.Get("message.reasoning").Str != "" ||
		answer.Get("usage.completion_tokens_details.reasoning_tokens").Int() > 0
	switch {
	case finish == "content_filter" || finish == "refusal" || choice.Get("message.refusal").Str != "":
		return lm.Reply{}, &failure{message: "its content filter withheld a reply"}
	case reasoned && strings.TrimSpace(text.Str) == "":
		return lm.Reply{}, &failure{message: fmt.Sprintf("the model reasoned and gave no reply within %d tokens; turn its reasoning off at the server, "+
			"or allow more tokens (max_tokens for a student, tip_tokens for a mutator)", limit)}
	case text.Type != gjson.String || text.Str == "" && finish == "":
		return lm.Reply{}, &failure{message: "its answer has no reply in it: " + m.keys.quote(answer.Raw), passing: true}
	case (len(text.Str)-spareBytes)/bytesPerToken > limit:
		return lm.Reply{}, &failure{message: fmt.Sprintf("it gave %d bytes for a reply of at most %d tokens", len(text.Str), limit)}
	}
	reply := lm.Reply{Text: strings.ToValidUTF8(text.Str, "\uFFFD"), Finish: lm.Stop}
	switch finish {
	case "", "stop", "eos", "eos_token", "end_turn", "stop_sequence":
	case "length", "max_tokens", "model_length":
		reply.Finish = lm.Length
	default: // such as abort, error or tool_calls
		return lm.Reply{}, &failure{message: fmt.Sprintf("its reply ended by %q", m.keys.quote(finish)), passing: true}
	}
	return reply, nil
}

// advise adds what the user can do about a refusal.
func advise(err error, r lm.Request) error {
	switch f, failed := errors.AsType[*failure](err); {
	case !failed || f.passing:
	case tooLong(err):
		return fmt.Errorf("the prompt leaves no room for a reply in the server's context: %w", err)
	case f.status == http.StatusNotFound && len(r.Messages) == 0:
		return fmt.Errorf("%w; text with no chat template needs a server that has /completions", err)
	case f.status == http.StatusNotFound:
		return fmt.Errorf("%w; check the address and the #model; with no #model, the server's are listed", err)
	case r.TopK > 0 && strings.Contains(f.said, "top_k"):
		return fmt.Errorf("%w; for a server with no top-k, set top_k to 0", err)
	}
	return err
}

// settle ends a whole reply where a model in memory would have been stopped. Words and single
// symbols stand in for its tokens.
func settle(ctx context.Context, reply lm.Reply, settled func(string) bool) lm.Reply {
	if settled == nil {
		return reply
	}
	inWord := false
	for at, r := range reply.Text {
		wasInWord := inWord
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r)
		if at > 0 && (!wasInWord || !inWord) && (ctx.Err() != nil || settled(reply.Text[:at])) {
			return lm.Reply{Text: reply.Text[:at], Finish: lm.Settled}
		}
	}
	if reply.Text != "" && settled(reply.Text) {
		reply.Finish = lm.Settled
	}
	return reply
}
