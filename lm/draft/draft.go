// Package draft has a model write texts to order. A small model left to itself talks about a text
// before and after giving it, so each part of its reply is opened for it and cut at a stop.
package draft

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tipster/lm"
)

// Script is a question, and the parts of the reply that is wanted.
type Script struct {
	Messages []lm.Message
	Parts    []Part
	Noise    lm.Noise
}

// Part is one text for the model to write.
type Part struct {
	Lead   string   `json:"lead,omitempty"`  // written for the model first; it should not end in a space
	Stops  []string `json:"stops,omitempty"` // any of these ends the text, as the end token does
	Tokens int      `json:"tokens"`          // the text is cut off at this length
}

// Ask is the messages of a question with no system turn.
func Ask(question string) []lm.Message { return []lm.Message{{Role: lm.User, Content: question}} }

// Draft is the reply to a script.
type Draft struct {
	Texts []Text // one for each part
	Runs  []Run  // as few as hold every sampled token
}

// Text is what the model wrote for a part, without the space or quotation marks around it.
type Text struct {
	Text   string
	Stop   string // the stop that ended it, if one did
	CutOff bool
}

// Whole reports whether there is a text, and the model finished it.
func (t Text) Whole() bool { return t.Text != "" && !t.CutOff }

// Run is tokens to train on, exactly as the model saw and sampled them.
type Run struct {
	Prompt, Reply []int32
	Sampled       []bool // for each token of Reply; the others were leads
}

// Write carries out scripts, with one call to the model for each part of the longest. The MaxTokens
// of sampling is not used. A *lm.RequestError has the index of the script.
func Write(ctx context.Context, model lm.Generator, scripts []Script, sampling lm.Sampling) ([]Draft, error) {
	drafts, written := make([]Draft, len(scripts)), make([]string, len(scripts))
	for p := 0; ; p++ {
		var requests []lm.Request
		var owners []int
		for i, script := range scripts {
			if p < len(script.Parts) {
				written[i] += script.Parts[p].Lead
				requests, owners = append(requests, script.request(p, written[i], sampling)), append(owners, i)
			}
		}
		if len(requests) == 0 {
			return drafts, nil
		}
		replies, err := model.Generate(ctx, requests)
		if fault, refused := errors.AsType[*lm.RequestError](err); refused {
			return nil, &lm.RequestError{Index: owners[fault.Index], Err: fault.Err}
		}
		if err != nil {
			return nil, err
		}
		for r, i := range owners {
			text, stop := scripts[i].Parts[p].cut(replies[r].Text)
			written[i] += text
			drafts[i].Texts = append(drafts[i].Texts, Text{unquote(strings.TrimSpace(text)), stop, replies[r].Finish == lm.Length && stop == ""})
			drafts[i].addTokens(replies[r])
		}
	}
}

func (s Script) request(p int, opening string, sampling lm.Sampling) lm.Request {
	part, noise := s.Parts[p], s.Noise
	noise.Sample += uint64(p) << 40 // or every part would start on the same random numbers
	sampling.MaxTokens = part.Tokens
	return lm.Request{
		Input: lm.Input{Messages: s.Messages, Opening: opening}, Sampling: sampling, Noise: noise,
		Settled: func(reply string) bool { _, stop := part.cut(reply); return stop != "" },
	}
}

// cut gives the text before the first stop. Leading blank lines do not end a text.
func (p Part) cut(reply string) (text, stop string) {
	start := len(reply) - len(strings.TrimLeft(reply, " \t\r\n"))
	end := len(reply)
	for _, candidate := range p.Stops {
		if at := strings.Index(reply[start:], candidate); at >= 0 && candidate != "" && start+at < end {
			end, stop = start+at, candidate
		}
	}
	return reply[:end], stop
}

// addTokens extends the last run if the reply's prompt encodes it as it was sampled.
func (d *Draft) addTokens(reply lm.Reply) {
	sampled := slices.Repeat([]bool{true}, len(reply.IDs))
	if len(d.Runs) > 0 {
		last := &d.Runs[len(d.Runs)-1]
		if seen := slices.Concat(last.Prompt, last.Reply); len(seen) <= len(reply.PromptIDs) && slices.Equal(seen, reply.PromptIDs[:len(seen)]) {
			lead := reply.PromptIDs[len(seen):]
			last.Reply, last.Sampled = slices.Concat(last.Reply, lead, reply.IDs), slices.Concat(last.Sampled, make([]bool, len(lead)), sampled)
			return
		}
	}
	d.Runs = append(d.Runs, Run{reply.PromptIDs, reply.IDs, sampled})
}

// unquote removes quotation marks that enclose the whole text. In `"Yes" or "no"` they do not: the
// next mark after the first closes it, where one that opened an inner quotation would follow a space.
func unquote(text string) string {
	inner, opens := strings.CutPrefix(text, `"`)
	inner, closes := strings.CutSuffix(inner, `"`)
	first, _, nested := strings.Cut(inner, `"`)
	if !opens || !closes || nested && !strings.HasSuffix(first, " ") {
		return text
	}
	return strings.TrimSpace(inner)
}
