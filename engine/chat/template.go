package chat

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/ardanlabs/jinja"

	"tipster/engine/gguf"
	"tipster/llama"
	"tipster/lm"
)

// fixedDay formats the day that templates take for today, so that a prompt's ids never change.
// It is the one that Llama 3's templates print when they have no clock.
var fixedDay = strings.NewReplacer(
	"%Y", "2024", "%y", "24", "%m", "07", "%-m", "7", "%d", "26", "%-d", "26", "%e", "26",
	"%B", "July", "%b", "Jul", "%A", "Friday", "%a", "Fri", "%F", "2024-07-26",
	"%H", "00", "%M", "00", "%S", "00", "%%", "%",
)

// template lays a conversation out as text, in the model's own way.
type template struct {
	compiled     *jinja.Template
	unusable     error // why compiled is nil
	variables    map[string]jinja.Value
	spacesAnswer bool // the template puts a space between the generation prompt and a reply
	lacksSystem  bool // the template refuses a system turn, as Gemma 2's does, or drops it, as Phi-3's does
}

func newTemplate(file *gguf.File, tokens []llama.Token) *template {
	t := &template{variables: map[string]jinja.Value{
		"tools":        jinja.None(),
		"documents":    jinja.None(),
		"strftime_now": jinja.NewCallable("strftime_now", strftimeNow),
	}}
	for variable, name := range map[string]string{"bos_token": "bos", "eos_token": "eos", "unk_token": "unknown", "pad_token": "padding"} {
		if id := namedToken(file, name); id >= 0 && int(id) < len(tokens) {
			t.variables[variable] = jinja.NewString(tokens[id].Bytes)
		}
	}
	source, _ := file.String("tokenizer.chat_template")
	t.compiled, t.unusable = compile(source)

	exchange := []lm.Message{{Role: lm.User, Content: "Ready?"}, {Role: lm.Assistant, Content: "Yes"}}
	asked, errAsked := t.render(exchange[:1], true)
	answered, errAnswered := t.render(exchange, false)
	t.spacesAnswer = errAsked == nil && errAnswered == nil && strings.HasPrefix(answered, asked+" Yes")

	const instruction = "Answer in rhyme."
	instructed, err := t.render([]lm.Message{{Role: lm.System, Content: instruction}, exchange[0]}, true)
	t.lacksSystem = errAsked == nil && (err != nil || !strings.Contains(instructed, instruction))
	return t
}

// withoutSystem moves each system message to the start of the user turn after it, or makes it one.
func withoutSystem(messages []lm.Message) []lm.Message {
	var turns []lm.Message
	joins := false
	for _, message := range messages {
		turn := message
		if message.Role == lm.System {
			turn.Role = lm.User
		}
		if joins && turn.Role == lm.User {
			if before := turns[len(turns)-1].Content; before != "" {
				turn.Content = before + "\n\n" + turn.Content
			}
			turns = turns[:len(turns)-1]
		}
		turns, joins = append(turns, turn), message.Role == lm.System
	}
	return turns
}

func compile(source string) (compiled *jinja.Template, err error) {
	if source == "" {
		return nil, errors.New("the model has no chat template; use its instruction-tuned version, or give raw text (for a task, --placement raw)")
	}
	err = withoutPanic(func() error {
		compiled, err = jinja.Compile(source)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the model's chat template cannot be read: %w; use another build of the model, or give raw text (for a task, --placement raw)", err)
	}
	return compiled, nil
}

func (t *template) render(messages []lm.Message, generationPrompt bool) (text string, err error) {
	if t.unusable != nil {
		return "", t.unusable
	}
	if t.lacksSystem {
		messages = withoutSystem(messages)
	}
	list := make([]jinja.Value, len(messages))
	for i, message := range messages {
		list[i] = jinja.NewDict()
		list[i].AsDict().Set("role", jinja.NewString(message.Role))
		list[i].AsDict().Set("content", jinja.NewString(message.Content))
	}
	variables := maps.Clone(t.variables)
	variables["messages"] = jinja.NewList(list)
	variables["add_generation_prompt"] = jinja.NewBool(generationPrompt)
	err = withoutPanic(func() error {
		text, err = t.compiled.RenderValues(variables)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("the model's chat template refuses these messages: %w; change their roles or their order", err)
	}
	return validUTF8(text), nil
}

// startReply returns text as it stands after the generation prompt.
func (t *template) startReply(text string) string {
	if !t.spacesAnswer {
		return text
	}
	return withLeadingSpace(text)
}

func strftimeNow(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
	if len(args) != 1 || !args[0].IsString() {
		return jinja.Undefined(), errors.New("strftime_now takes one format")
	}
	return jinja.NewString(fixedDay.Replace(args[0].AsString())), nil
}

// withoutPanic keeps a template, which is a program from a model file, from ending the process.
func withoutPanic(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return run()
}
