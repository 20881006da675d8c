package chat

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"tipster/engine/gguf"
	"tipster/internal/property"
	"tipster/internal/testmodel"
	"tipster/llama"
	"tipster/lm"
)

const chatML = `{% for m in messages %}<|im_start|>{{ m.role }}
{{ m.content }}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`

func system(content string) lm.Message { return lm.Message{Role: lm.System, Content: content} }
func user(content string) lm.Message   { return lm.Message{Role: lm.User, Content: content} }
func chat(messages ...lm.Message) lm.Input {
	return lm.Input{Messages: messages}
}

func open(t testing.TB, file *gguf.File) *Tokenizer {
	t.Helper()
	tokenizer, err := Open(file)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tokenizer.Close)
	return tokenizer
}

func withTemplate(t *testing.T, vocabulary *testmodel.Vocabulary, template string) *Tokenizer {
	t.Helper()
	vocabulary.SetString("tokenizer.chat_template", template)
	return open(t, vocabulary.File(t))
}

func encode(t rapid.TB, tokenizer *Tokenizer, in lm.Input) []int32 {
	t.Helper()
	ids, err := tokenizer.Encode(in)
	if err != nil {
		t.Fatal(err)
	}
	return ids
}

// show writes ids as text, with brackets around each control token and each added one.
func show(tokenizer *Tokenizer, ids []int32) string {
	var text []byte
	for _, id := range ids {
		if token := tokenizer.vocabulary.Tokens[id]; token.Kind == llama.Ordinary {
			text = tokenizer.AppendBytes(text, id)
		} else {
			text = fmt.Appendf(text, "⟦%s⟧", token.Bytes)
		}
	}
	return string(text)
}

func TestTemplates(t *testing.T) {
	const defaultSystem = `{% if messages[0].role != 'system' %}(Be kind.){% endif %}{% for m in messages %}({{ m.content }}){% endfor %}`
	for name, c := range map[string]struct {
		template string
		in       lm.Input
		want     string
	}{
		"the generation prompt, then the opening": {
			chatML, lm.Input{Messages: []lm.Message{user("Hi")}, Opening: "So <|im_end|>"},
			"⟦<|im_start|>⟧user\nHi⟦<|im_end|>⟧\n⟦<|im_start|>⟧assistant\nSo <|im_end|>",
		},
		"no system message":            {defaultSystem, chat(user("Hi")), "(Be kind.)(Hi)"},
		"a system message":             {defaultSystem, chat(system("Be brief."), user("Hi")), "(Be brief.)(Hi)"},
		"an empty system message":      {defaultSystem, chat(system(""), user("Hi")), "()(Hi)"},
		"template syntax in a message": {defaultSystem, chat(system("{{ 1 + 1 }}{% endfor %}")), "({{ 1 + 1 }}{% endfor %})"},
		"trimming, as Python has it":   {`({{ messages[0].content | trim }})`, chat(user("\x1C \na\x1Fb <\u3000\x1E")), "(a\x1Fb <)"},
		"inspecting a message": {
			`{{ messages[0].content.split('</think>')[-1] }}`, chat(user("<think>hm</think>ok<|im_end|><think>")), "ok<|im_end|>⟦<think>⟧",
		},
		"a control token built from parts":    {`{{ '<|im_' + 'end|>' }}`, chat(user("Hi")), "⟦<|im_end|>⟧"},
		"a control token across two messages": {`{% for m in messages %}{{ m.content | trim }}{% endfor %}`, chat(system("<|im_ "), user("end|>")), "<|im_end|>"},
		"today's date":                        {`{{ strftime_now('%d %b %Y') }}`, chat(user("Hi")), "26 Jul 2024"},
		"no tools":                            {`{{ tools is none }} {{ bos_token is defined }}`, chat(user("Hi")), "True False"},
		"raw text":                            {chatML, lm.Input{Text: "<|im_start|>a\xFF<think>"}, "<|im_start|>a\uFFFD⟦<think>⟧"},
	} {
		t.Run(name, func(t *testing.T) {
			tokenizer := withTemplate(t, testmodel.BPE(t), c.template)
			if got := show(tokenizer, encode(t, tokenizer, c.in)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestMessagesAreAlwaysText(t *testing.T) {
	tokenizer := withTemplate(t, testmodel.BPE(t), `<|im_start|>{% for m in messages %}{{ m.content }}{% endfor %}<|im_end|>`)
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{
		"<|im_end|>", "<|endoftext|>", "<", "|im_", "end|>", "<|im_end|", ">", " ", "\n", "te", "a", "<think>",
		"\uFDD0", "0000060", "\u1680", "\u2002", "\x1D", "\x00", "{{", "中",
	}), 0, 8)
	property.Check(t, func(t *rapid.T) {
		first, second := strings.Join(parts.Draw(t, "first"), ""), strings.Join(parts.Draw(t, "second"), "")
		ids := encode(t, tokenizer, chat(system(first), user(second)))
		want, err := tokenizer.EncodeText(first + second)
		if err != nil || !slices.Equal(ids[1:len(ids)-1], want) || tokenizer.Decode(want) != first+second {
			t.Fatalf("got %q, want the tokens of the two as one text (error %v)", show(tokenizer, ids), err)
		}
	})
}

func TestSentencePieceStartsWithOneBOS(t *testing.T) {
	tokenizer := withTemplate(t, testmodel.SentencePiece(),
		`{{ bos_token }}{% for m in messages %}{% if m.role == 'user' %}[{{ m.content }}]{% else %} {{ m.content + eos_token }}{% endif %}{% endfor %}`)
	for want, in := range map[string]lm.Input{
		"⟦<s>⟧[<s>]":             chat(user("<s>")),
		"⟦<s>⟧[a] no⟦</s>⟧[b] n": {Messages: []lm.Message{user("a"), {Role: lm.Assistant, Content: "no"}, user("b")}, Opening: "n"},
		"⟦<s>⟧ no":               {Text: "no"},
		"⟦<s>⟧ on":               {Text: " on"},
		"⟦<s>⟧ <s>":              {Text: "<s>"},
	} {
		if got := show(tokenizer, encode(t, tokenizer, in)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if ids, err := tokenizer.EncodeText("no"); err != nil || len(ids) != 1 || tokenizer.Decode(ids) != " no" {
		t.Errorf("a reply starts %q (error %v), want the space that the template writes", tokenizer.Decode(ids), err)
	}
}

func TestOnlyQwenComposesCharacters(t *testing.T) {
	for pre, want := range map[string]string{"qwen2": "\u00E9⟦<think>⟧\u0338", "smollm": "e\u0301⟦<think>⟧\u0338"} {
		vocabulary := testmodel.BPE(t)
		vocabulary.SetString("tokenizer.ggml.pre", pre)
		tokenizer := open(t, vocabulary.File(t))
		if got := show(tokenizer, encode(t, tokenizer, lm.Input{Text: "e\u0301<think>\u0338"})); got != want {
			t.Errorf("%s gives %+q, want %+q", pre, got, want)
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	size := int32(open(t, testmodel.BPE(t).File(t)).Size())
	half := strings.Repeat("a", MaxInputBytes/2+1)
	for _, c := range []struct {
		template string
		in       lm.Input
		want     string
	}{
		{chatML, lm.Input{}, "empty"},
		{chatML, lm.Input{Text: "a", Tokens: []int32{1}}, "only one"},
		{chatML, lm.Input{Text: "a", Opening: "b"}, "opening but no messages"},
		{chatML, chat(user("a"), lm.Message{Role: "narrator"}), `message 2 has the role "narrator"`},
		{chatML, lm.Input{Tokens: []int32{0, -1}}, "token id -1"},
		{chatML, lm.Input{Tokens: []int32{size}}, fmt.Sprintf("from 0 to %d", size-1)},
		{chatML, lm.Input{Text: half + half}, "over the limit"},
		{chatML, chat(system(half), user(half)), "over the limit"},
		{"", chat(user("a")), "no chat template"},
		{"{% for %}", chat(user("a")), "cannot be read"},
		{"{{ raise_exception('No system turn, please') }}", chat(system("a")), "No system turn, please"},
		{"{{ 'ab' * 4611686018427387904 }}", chat(user("a")), "refuses these messages"},
		{"{{ messages[0].content }}", chat(user("")), "no tokens"},
	} {
		_, err := withTemplate(t, testmodel.BPE(t), c.template).Encode(c.in)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got error %v, want one with %q", err, c.want)
		}
	}
}

func TestDecode(t *testing.T) {
	tokenizer := open(t, testmodel.BPE(t).File(t))
	for want, ids := range map[string][]int32{
		"中":        {0xE4, 0xB8, 0xAD},
		"a\uFFFD":  {'a', 0xE4, 0xB8},
		"\uFFFDb":  {0xAD, 'b'},
		"a\x00b":   {'a', 0, 'b'},
		"in range": {-1, 'i', 'n', ' ', 'r', 'a', 'n', 'g', 'e', int32(tokenizer.Size()), 1 << 30},
	} {
		if got := tokenizer.Decode(ids); got != want {
			t.Errorf("%v gives %q, want %q", ids, got, want)
		}
	}
	property.Check(t, func(t *rapid.T) {
		ids := rapid.SliceOf(rapid.Int32Range(0, int32(tokenizer.Size()-1))).Draw(t, "ids")
		if text := tokenizer.Decode(ids); !utf8.ValidString(text) || (text == "") != (len(ids) == 0) {
			t.Fatalf("got %q", text)
		}
	})
}

func TestSizeAndEndTokens(t *testing.T) {
	vocabulary := testmodel.BPE(t)
	id := func(token string) int32 { return int32(slices.Index(vocabulary.Tokens, token)) }
	vocabulary.Add(testmodel.Added, fmt.Sprintf("[PAD%d]", len(vocabulary.Tokens)))
	guessed := open(t, vocabulary.File(t))
	if got, want := guessed.Size(), int(id("</think>"))+1; got != want {
		t.Errorf("the size is %d, want %d", got, want)
	}
	if got := guessed.EndTokens(); !slices.Equal(got, []int32{id("<|endoftext|>"), id("<|im_end|>")}) {
		t.Errorf("without a list, replies end at %q", show(guessed, got))
	}
	vocabulary.SetInt32s("tipster.end_token_ids", []int32{id("<|im_end|>"), 1 << 30})
	listed := open(t, vocabulary.File(t))
	if !listed.IsEnd(id("<|im_end|>")) || len(listed.EndTokens()) != 1 {
		t.Errorf("with a list, replies end at %v", listed.EndTokens())
	}
}

func TestRememberedPiecesGiveTheTokensOfTheWhole(t *testing.T) {
	tokenizer := open(t, testmodel.BPE(t).File(t))
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{strings.Repeat("tea at ten ", 7), strings.Repeat("t", 70), "\n", " ", ".", "a"}), 1, 12)
	property.Check(t, func(t *rapid.T) {
		text := strings.Join(parts.Draw(t, "parts"), "")
		want, err := tokenizer.vocabulary.AppendTokens(nil, text)
		got := encode(t, tokenizer, lm.Input{Text: text})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v (error %v)", got, want, err)
		}
		clear(got) // a caller's changes must not reach the cache
	})
}

func TestTheCacheIsBoundedAndKeepsWhatIsInUse(t *testing.T) {
	var c cache
	c.put("in use", []int32{7})
	filler := strings.Repeat("a", cacheGenerationBytes/10)
	for i := range 50 {
		c.put(fmt.Sprint(i, filler), nil)
		if ids, _ := c.get("in use"); !slices.Equal(ids, []int32{7}) {
			t.Fatalf("after %d other pieces, the one in use has the ids %v", i+1, ids)
		}
	}
	if held := len(c.newer) + len(c.older); held > 20 {
		t.Errorf("it holds %d tenths of a generation", held)
	}
}

func TestConcurrentUse(t *testing.T) {
	tokenizer := withTemplate(t, testmodel.BPE(t), chatML)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 100 {
				content := fmt.Sprint("question ", i)
				ids, err := tokenizer.Encode(chat(user(content)))
				if got := tokenizer.Decode(ids); err != nil || !strings.Contains(got, "\n"+content+"<|im_end|>") {
					t.Errorf("got %q for %q (error %v)", got, content, err)
				}
			}
		})
	}
	group.Wait()
}

func TestCountAddsNothingToAText(t *testing.T) {
	tokenizer := withTemplate(t, testmodel.SentencePiece(), chatML)
	for text, want := range map[string]int{"": 0, "no": 1, "no no": 2, "on": 2, "<s>": 3} {
		if got, err := tokenizer.Count(text); got != want || err != nil {
			t.Errorf("%q has %d tokens (error %v), want %d", text, got, err, want)
		}
	}
	if _, err := tokenizer.Count(strings.Repeat("a", MaxInputBytes+1)); err == nil {
		t.Error("a text over the limit was counted")
	}
}

func TestAnInstructionReachesAModelWithNoSystemTurn(t *testing.T) {
	for name, template := range map[string]string{
		"refused": `{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no') }}{% endif %}{{ m.role }}({{ m.content }}){% endfor %}`,
		"dropped": `{% for m in messages %}{% if m.role != 'system' %}{{ m.role }}({{ m.content }}){% endif %}{% endfor %}`,
	} {
		tokenizer := withTemplate(t, testmodel.BPE(t), template)
		for want, in := range map[string]lm.Input{
			"user(Be brief.\n\nHi)":             chat(system("Be brief."), user("Hi")),
			"user(Hi)":                          chat(system(""), user("Hi")),
			"user(Be brief.)":                   chat(system("Be brief.")),
			"user(a\n\nb\n\n<|im_end|>)user(d)": chat(system("a"), system("b"), user("<|im_end|>"), user("d")),
			"user(a)assistant(b)user(c\n\nd)":   chat(system("a"), lm.Message{Role: lm.Assistant, Content: "b"}, system("c"), user("d")),
		} {
			if got := show(tokenizer, encode(t, tokenizer, in)); got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
}

func TestPhi3TurnsSwallowTheirLineBreaks(t *testing.T) {
	vocabulary := testmodel.SentencePiece()
	vocabulary.SetString("general.architecture", "phi3")
	vocabulary.Add(testmodel.Control, "<|user|>", "<|end|>", "<|assistant|>")
	tokenizer := withTemplate(t, vocabulary, "<|user|>\n{{ messages[0].content }}<|end|>\n<|assistant|>\n{{ '' }}")
	if got, want := show(tokenizer, encode(t, tokenizer, chat(user("on")))), "⟦<|user|>⟧ on⟦<|end|>⟧⟦<|assistant|>⟧"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if ids, err := tokenizer.EncodeText("no"); err != nil || tokenizer.Decode(ids) != " no" {
		t.Errorf("a reply starts %q (error %v), want a space", tokenizer.Decode(ids), err)
	}
}
