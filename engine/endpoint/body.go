package endpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"tipster/lm"
)

// fields is the JSON object of a request.
type fields map[string]any

const maxTokens, maxCompletionTokens = "max_tokens", "max_completion_tokens"

// samplingFields spells the sampling out, so that no default of a server's takes part. A server that
// refuses one of the spare fields has no such setting, and gets the request without it.
func samplingFields(r lm.Request) (body fields, spare []string) {
	body = fields{
		"seed": seed(r.Noise), "presence_penalty": 0, "frequency_penalty": 0,
		"repetition_penalty": 1, "repeat_penalty": 1, "samplers": lm.SamplerOrder(),
	}
	if r.Temperature > 0 {
		maps.Copy(body, fields{"top_k": -1, "top_p": 1, "min_p": 0, "mirostat": 0})
	}
	needed := fields{maxTokens: r.MaxTokens, "temperature": r.Temperature}
	if r.Temperature > 0 && r.TopK > 0 {
		needed["top_k"] = r.TopK
	}
	if r.Temperature > 0 && cmp.Or(r.TopP, 1) < 1 {
		needed["top_p"] = r.TopP
	}
	if r.IgnoreEOS {
		needed["ignore_eos"] = true
	}
	for _, name := range slices.Sorted(maps.Keys(body)) {
		if needed[name] == nil {
			spare = append(spare, name)
		}
	}
	maps.Copy(body, needed)
	return body, spare
}

// seed has 31 bits, which every server takes, and is never the -1 that asks for a random one.
func seed(n lm.Noise) uint32 {
	sum := sha256.Sum256(fmt.Append(nil, n.Seed, n.Example, n.Sample))
	return binary.BigEndian.Uint32(sum[:]) >> 1
}

// drop takes a field out. The limit on tokens goes under its newer name.
func (f fields) drop(name string) {
	if name == maxTokens {
		f[maxCompletionTokens] = f[name]
	}
	delete(f, name)
}

var word = regexp.MustCompile(`\w+`)

// negotiate posts a body, and drops the spare fields that the server refuses. That is remembered
// only once a request has succeeded, since the complaint may have been about something else.
func (m *Model) negotiate(ctx context.Context, path string, body fields, spare []string, read func(gjson.Result) *failure) error {
	for _, name := range append([]string{maxTokens}, spare...) {
		if _, refused := m.dropped.Load(path + name); refused {
			body.drop(name)
		}
	}
	var dropped []string
	for {
		err := m.post(ctx, path, body, read)
		if err == nil {
			for _, name := range dropped {
				if _, known := m.dropped.LoadOrStore(path+name, true); !known && name == "seed" {
					m.Note("%s takes no seed, so sampled replies will not repeat", m.served.ID)
				}
			}
			return nil
		}
		f, failed := errors.AsType[*failure](err)
		if !failed || f.status != http.StatusBadRequest && f.status != http.StatusUnprocessableEntity || tooLong(err) {
			return err
		}
		blamed := blame(f.said, body, spare)
		if len(blamed) == 0 {
			return err
		}
		for _, name := range blamed {
			body.drop(name)
		}
		dropped = append(dropped, blamed...)
	}
}

// blame picks the fields to drop after a complaint: the first that it names, or else all the spare
// ones, the seed last.
func blame(complaint string, body fields, spare []string) []string {
	left := slices.DeleteFunc(slices.Clone(spare), func(name string) bool { return body[name] == nil })
	for _, name := range word.FindAllString(complaint, -1) {
		if slices.Contains(left, name) || name == maxTokens && body[name] != nil {
			return []string{name}
		}
	}
	if len(left) > 1 {
		return slices.DeleteFunc(left, func(name string) bool { return name == "seed" })
	}
	return left
}

var contextFull = regexp.MustCompile(`(?i)context[ _](length|size|window)|maximum (model|prompt|allowed) length|max_model_len|` +
	`(prompt|input) (is )?too long|input token count|inputs. tokens \+`)

// tooLong reports whether a server refused a request for its length. A status of 500 does not count:
// llama-server gives it when other requests have filled a shared context.
func tooLong(err error) bool {
	f, failed := errors.AsType[*failure](err)
	return failed && slices.Contains([]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, f.status) &&
		contextFull.MatchString(f.said)
}
