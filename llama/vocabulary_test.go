package llama

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tipster/engine/gguf"
	"tipster/internal/property"
	"tipster/internal/testmodel"
)

func openVocabulary(t *testing.T, source *testmodel.Vocabulary) *Vocabulary {
	t.Helper()
	v, err := OpenVocabulary(source.File(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.Close)
	return v
}

// eachTokenizer runs a test on SentencePiece and on BPE with the pre-tokenizers of our architectures.
func eachTokenizer(t *testing.T, test func(*testing.T, *Vocabulary)) {
	t.Run("SentencePiece", func(t *testing.T) { test(t, openVocabulary(t, testmodel.SentencePiece())) })
	for _, pre := range []string{"qwen2", "smollm", "llama-bpe", "tekken"} {
		source := testmodel.BPE(t)
		source.SetString(keyPreTokenizer, pre)
		t.Run(pre, func(t *testing.T) { test(t, openVocabulary(t, source)) })
	}
}

func tokenize(t rapid.TB, v *Vocabulary, text string) []int32 {
	t.Helper()
	ids, err := v.AppendTokens(nil, text)
	if err != nil {
		t.Fatal(err)
	}
	return ids
}

func spell(v *Vocabulary, ids []int32) string {
	var text strings.Builder
	for _, id := range ids {
		text.WriteString(v.Tokens[id].Bytes)
	}
	return text.String()
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func TestAnyBytesComeBackAsValidText(t *testing.T) {
	eachTokenizer(t, func(t *testing.T, v *Vocabulary) {
		for text, want := range map[string]string{
			"":                   "",
			"a\x00b\x00":         "a\x00b\x00",
			"a\xF4\x90\x80\x80b": "a\uFFFDb",
			"\xED\xA0\x80":       "\uFFFD",
			"cut \xE4\xB8":       "cut \uFFFD",
		} {
			if got := spell(v, tokenize(t, v, text)); got != want {
				t.Errorf("%q came back as %q, want %q", text, got, want)
			}
		}
		property.Check(t, func(t *rapid.T) {
			text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "text"))
			if got := spell(v, tokenize(t, v, text)); got != strings.ToValidUTF8(text, "\uFFFD") {
				t.Fatalf("came back as %q", got)
			}
		})
	})
}

func TestLongRunsNeitherOverflowNorCrawl(t *testing.T) {
	eachTokenizer(t, func(t *testing.T, v *Vocabulary) {
		for _, unit := range []string{"a", "no", " ", "\n", "/\n", "7", "!", "中", "e\u0301", "\x00", "<think>"} {
			text := strings.Repeat(unit, 70_000)
			start := time.Now()
			if spell(v, tokenize(t, v, text)) != text {
				t.Errorf("a run of %q came back changed", unit)
			}
			if took := time.Since(start); took > 10*time.Second {
				t.Errorf("a run of %q took %v", unit, took)
			}
		}
	})
}

func TestCutsDoNotChangeTheTokens(t *testing.T) {
	parts := rapid.SampledFrom([]string{" ", " ", "\n", "no", "n", "o", "te", "'s", "'", "1", "234", "!", "/", "中", "\u0301", "\u3000", "▁", "T"})
	eachTokenizer(t, func(t *testing.T, v *Vocabulary) {
		property.Check(t, func(t *rapid.T) {
			text := strings.Join(rapid.SliceOfN(parts, 8, 24).Draw(t, "parts"), "")
			whole := tokenize(t, v, text)
			for i := range text {
				if !IsWordGap(text, i) && !endsLettersOrDigits(text, i) {
					continue
				}
				if cut := append(tokenize(t, v, text[:i]), tokenize(t, v, text[i:])...); !slices.Equal(cut, whole) {
					t.Fatalf("%q + %q gives %v, and whole %v", text[:i], text[i:], cut, whole)
				}
			}
		})
	})
}

func TestWindowsEndAtTheSafestCut(t *testing.T) {
	for unit, wantStart := range map[string]string{"three words, here": " ", "中文，": "，", "1234,": ",", "中": "中"} {
		text := strings.Repeat(unit, 3000)
		parts := slices.Collect(windows(text))
		if strings.Join(parts, "") != text {
			t.Errorf("the windows of %q do not add up to the text", unit)
		}
		for i, part := range parts {
			if len(part) > maxWindow || i > 0 && !strings.HasPrefix(part, wantStart) {
				t.Errorf("window %d of %q has %d bytes and starts %.10q", i, unit, len(part), part)
			}
		}
	}
}

func TestKindsOfToken(t *testing.T) {
	source := testmodel.BPE(t)
	source.Add(testmodel.Control, "<|fim_pad|>")
	v := openVocabulary(t, source)
	for _, want := range []Token{
		{Bytes: "a", Kind: Ordinary},
		{Bytes: "<think>", Kind: Added},
		{Bytes: "<|im_start|>", Kind: Control},
		{Bytes: "<|im_end|>", Kind: Control, Ends: true},
		{Bytes: "<|fim_pad|>", Kind: Control},
	} {
		if got := v.Tokens[slices.Index(source.Tokens, want.Bytes)]; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if ids := tokenize(t, v, "<|im_end|>"); len(ids) < 2 {
		t.Errorf("a control token's text became %v", ids)
	}
}

func TestDamagedVocabulariesAreRefused(t *testing.T) {
	type vocabulary = testmodel.Vocabulary
	for name, c := range map[string]struct {
		source *vocabulary
		damage func(*vocabulary)
		want   string
	}{
		"no vocabulary":         {testmodel.BPE(t), func(v *vocabulary) { v.Writer = gguf.NewWriter() }, "it has 0 tokens"},
		"no_vocab":              {testmodel.BPE(t), func(v *vocabulary) { v.SetString(keyTokenizer, "no_vocab") }, `"no_vocab"`},
		"WordPiece":             {testmodel.BPE(t), func(v *vocabulary) { v.SetString(keyTokenizer, "bert") }, `"bert"`},
		"tokens as numbers":     {testmodel.BPE(t), func(v *vocabulary) { v.SetInt32s(keyTokens, make([]int32, 99)) }, "it has 0 tokens"},
		"a repeated token":      {testmodel.BPE(t), func(v *vocabulary) { v.Add(testmodel.Normal, "a") }, `both "a"`},
		"repeated up to a NUL":  {testmodel.BPE(t), func(v *vocabulary) { v.Add(testmodel.Normal, "a\x00b") }, `both "a"`},
		"a token not in UTF-8":  {testmodel.BPE(t), func(v *vocabulary) { v.Add(testmodel.Normal, "\xF4\x90\x80\x80") }, "not UTF-8"},
		"too few types":         {testmodel.BPE(t), func(v *vocabulary) { v.SetInt32s(keyTypes, []int32{1}) }, "1 token types"},
		"types as strings":      {testmodel.BPE(t), func(v *vocabulary) { v.SetStrings(keyTypes, v.Tokens) }, "0 token types"},
		"merges as one string":  {testmodel.BPE(t), func(v *vocabulary) { v.SetString(keyMerges, "a b") }, "merges"},
		"BOS out of range":      {testmodel.BPE(t), func(v *vocabulary) { v.SetUint32("tokenizer.ggml.bos_token_id", 1<<31) }, "bos_token_id is 2147483648"},
		"unknown pre-tokenizer": {testmodel.BPE(t), func(v *vocabulary) { v.SetString(keyPreTokenizer, "novel") }, "unknown pre-tokenizer type: 'novel'"},
		"too few scores":        {testmodel.SentencePiece(), func(v *vocabulary) { v.SetFloat32s(keyScores, []float32{1}) }, "1 scores"},
		"scores as strings":     {testmodel.SentencePiece(), func(v *vocabulary) { v.SetStrings(keyScores, v.Tokens) }, "0 scores"},
		"no byte fallback":      {testmodel.BPE(t), func(v *vocabulary) { v.SetString(keyTokenizer, "llama") }, "<0x00>"},
		"a byte with no value":  {testmodel.SentencePiece(), func(v *vocabulary) { v.Add(testmodel.Byte, "x") }, "vocabulary cannot be loaded"},
	} {
		t.Run(name, func(t *testing.T) {
			c.damage(c.source)
			_, err := OpenVocabulary(c.source.File(t))
			wantError(t, err, c.want)
		})
	}
}

func TestHyperparametersDoNotReachTheVocabulary(t *testing.T) {
	source := testmodel.BPE(t)
	source.SetString("general.architecture", "novel")
	source.SetStrings("general.name", []string{"not a string"})
	source.SetUint32("novel.expert_count", 1<<30)
	if v := openVocabulary(t, source); len(v.Tokens) != len(source.Tokens) {
		t.Errorf("got %d tokens, want %d", len(v.Tokens), len(source.Tokens))
	}
}

func TestAClosedVocabularyRefusesText(t *testing.T) {
	v := openVocabulary(t, testmodel.BPE(t))
	v.Close()
	_, err := v.AppendTokens(nil, "a")
	wantError(t, err, "closed")
}

func TestNothingReachesStandardError(t *testing.T) {
	tests := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "TestDamagedVocabulariesAreRefused|TestQuantize")
	var stderr strings.Builder
	tests.Stderr = &stderr
	if err := tests.Run(); err != nil || stderr.Len() > 0 {
		t.Errorf("the tests ended with %v, and wrote %q", err, stderr.String())
	}
}
