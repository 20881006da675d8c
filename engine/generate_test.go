package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"tipster/lm"
)

func TestSamplesDifferAndARerunRepeatsThem(t *testing.T) {
	m := open(t, tinyModels[0], Options{})
	var requests []lm.Request
	for sample := range uint64(16) {
		requests = append(requests, sampled([]int32{1, 2, 3}, 12, sample))
	}
	replies, distinct := must(m.Generate(t.Context(), requests))(t), map[string]bool{}
	for _, reply := range replies {
		distinct[fmt.Sprint(reply.IDs)] = true
		if !utf8.ValidString(reply.Text) {
			t.Errorf("%q is not UTF-8", reply.Text)
		}
	}
	if len(distinct) != 16 || !reflect.DeepEqual(replies, must(m.Generate(t.Context(), requests))(t)) {
		t.Errorf("%d distinct replies of 16, which a rerun should repeat", len(distinct))
	}
}

func TestAReplyDoesNotDependOnTheRestOfItsCall(t *testing.T) {
	for _, precision := range []string{"int8", "bf16", "f32"} {
		t.Run(precision, func(t *testing.T) {
			m, requests := open(t, tinyModels[1], Options{Device: "cpu", Precision: precision}), branching()
			for i := range 1500 { // more than run at once
				request := sampled(slices.Concat(requests[0].Tokens[:i%50], randomTokens(uint64(i), 1+i%5)), 1+i%7, uint64(i))
				request.TopK = i % 3 * 10
				requests = append(requests, request)
			}
			together := must(m.Generate(t.Context(), requests))(t)
			for i := 0; i < len(requests); i += 1 + i/4 {
				if alone := must(m.Generate(t.Context(), requests[i:i+1]))(t)[0]; !reflect.DeepEqual(alone, together[i]) {
					t.Fatalf("request %d alone gives %v, and among others %v", i, alone, together[i])
				}
			}
		})
	}
}

func TestASharedPrefixIsComputedOnce(t *testing.T) {
	checkSharing(t, open(t, tinyModels[0], Options{}))
}

func checkSharing(t *testing.T, m *Model) {
	prefix := randomTokens(1, 100)
	var requests []lm.Request
	for token := range int32(30) {
		requests = append(requests, sampled(slices.Concat(prefix, []int32{token, 9}), 1, 0), sampled([]int32{300}, 1, uint64(token)))
	}
	must(m.Generate(t.Context(), requests))(t)
	if want := (Usage{PromptTokens: 30*102 + 30, ComputedTokens: 100 + 30*2 + 1, GeneratedTokens: 60}); m.Usage() != want {
		t.Errorf("usage %+v, want %+v", m.Usage(), want)
	}
}

func TestALongPrefixIsKeptForTheNextCallAndChangesNoReply(t *testing.T) {
	m, prefix := open(t, tinyModels[0], Options{}), randomTokens(1, 100)
	requests := []lm.Request{sampled(append(slices.Clone(prefix), 1), 4, 0), sampled(append(prefix, 2), 4, 0)}
	first := must(m.Generate(t.Context(), requests))(t)
	computed := m.Usage().ComputedTokens
	again := must(m.Generate(t.Context(), requests))(t)
	if saved := 2*computed - m.Usage().ComputedTokens; saved != 100 || !reflect.DeepEqual(first, again) {
		t.Errorf("%d tokens were saved; %+v became %+v", saved, first, again)
	}
}

func TestAnswersAreToldApartAtTheirFirstOwnToken(t *testing.T) {
	got, _ := tellApart([][]int32{{5, 6, 7}, {1}, {5, 6}, {5, 8, 9}, {2, 3}})
	if want := []int{3, 1, 3, 2, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// hot draws nearly uniformly from the vocabulary.
func hot(samples, tokens int) []lm.Request {
	requests := make([]lm.Request, samples)
	for i := range requests {
		requests[i] = sampled([]int32{1}, tokens, uint64(i))
		requests[i].Temperature, requests[i].IgnoreEOS = 100, false
	}
	return requests
}

func TestEitherEndTokenStopsAReplyAndIsKept(t *testing.T) {
	m, stopped := open(t, "random:tiny-qwen2", Options{}), map[int32]bool{}
	for _, reply := range must(m.Generate(t.Context(), hot(64, 100)))(t) {
		last := len(reply.IDs) - 1
		if end := slices.IndexFunc(reply.IDs, m.tokenizer.IsEnd); end >= 0 {
			stopped[reply.IDs[end]] = true
			if end != last || reply.Finish != lm.Stop || reply.Text != m.tokenizer.Decode(reply.IDs[:last]) || len(reply.Logprobs) != len(reply.IDs) {
				t.Errorf("a reply with an end token: %+v", reply)
			}
		} else if reply.Finish != lm.Length || len(reply.IDs) != 100 {
			t.Errorf("a reply with no end token: %+v", reply)
		}
	}
	if len(stopped) != 2 {
		t.Errorf("replies stopped at %v, want both end tokens", stopped)
	}
}

func TestPaddingRowsAreNeverSampled(t *testing.T) {
	for _, opts := range exactOptions {
		m := open(t, "random:tiny-qwen2", opts)
		size := m.Info().Vocabulary
		if embedding, _ := m.file.Tensor("token_embd.weight"); embedding.Shape[1] <= size {
			t.Fatal("the model should have padding rows")
		}
		highest := int32(0)
		for _, reply := range must(m.Generate(t.Context(), hot(200, 30)))(t) {
			highest = max(highest, slices.Max(reply.IDs))
		}
		if int(highest) != size-1 {
			t.Errorf("the highest token drawn is %d, want %d", highest, size-1)
		}
	}
}

func TestSettledAndTheContextEndAReply(t *testing.T) {
	m := open(t, tinyModels[0], Options{})
	settling, long := sampled([]int32{1}, 50, 0), sampled(randomTokens(1, m.Info().Context-3), math.MaxInt, 0)
	looks := 0
	settling.Settled = func(string) bool { looks++; return looks == 4 }
	replies := must(m.Generate(t.Context(), []lm.Request{settling, long}))(t)
	if r := replies[0]; r.Finish != lm.Settled || len(r.IDs) != 4 || r.Text != m.tokenizer.Decode(r.IDs) {
		t.Errorf("the settled reply is %+v", r)
	}
	if r := replies[1]; r.Finish != lm.Length || len(r.IDs) != 3 {
		t.Errorf("at the end of the context: %s after %d tokens", r.Finish, len(r.IDs))
	}
}

func TestABadRequestIsNamedBeforeAnythingIsComputed(t *testing.T) {
	m := open(t, tinyModels[0], Options{})
	for want, bad := range map[string]lm.Request{
		"context of 2048": sampled(randomTokens(1, 2048), 1, 0),
		"max tokens is 0": sampled([]int32{1}, 0, 0),
		"99999":           sampled([]int32{99999}, 1, 0),
	} {
		requests := []lm.Request{sampled([]int32{1}, 1, 0), bad}
		_, err := m.Generate(t.Context(), requests)
		for _, err := range []error{err, m.Check(t.Context(), requests)} {
			if fault, ok := errors.AsType[*lm.RequestError](err); !ok || fault.Index != 1 || !strings.Contains(err.Error(), want) || m.Usage().ComputedTokens > 0 {
				t.Errorf("error %v, want one of request 2 with %q", err, want)
			}
		}
	}
}

func TestCancellingStopsACallAndLeavesTheModelWhole(t *testing.T) {
	checkCancelling(t, open(t, tinyModels[0], Options{}))
}

func checkCancelling(t *testing.T, m *Model) {
	want := must(m.Generate(t.Context(), branching()))(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := m.Generate(WithProgress(ctx, func(int, int) { cancel() }), hot(1000, 50)); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
	if !reflect.DeepEqual(want, must(m.Generate(t.Context(), branching()))(t)) {
		t.Error("replies changed after a cancelled call")
	}
}

func TestScoreIsTheChanceOfAnAnswerAndThenAnEnd(t *testing.T) { eachExact(t, checkScores) }

func checkScores(t *testing.T, m *Model) {
	answers := []string{"a", "a.", "some words", ""}
	oracle, prompt := openOracle(t, m, ""), randomTokens(1, 20)
	var want []float64
	for _, answer := range answers {
		tokens := must(m.tokenizer.EncodeText(answer))(t)
		rows, p := oracle(prompt, append(tokens, 0), 0.7), 0.0
		for _, end := range m.tokenizer.EndTokens() {
			p += math.Exp(rows[len(tokens)][end])
		}
		for i, token := range tokens {
			p *= math.Exp(rows[i][token])
		}
		want = append(want, p)
	}
	floor := want[0] / 2
	in := lm.Input{Tokens: prompt}
	begun := must(m.Score(t.Context(), []lm.Question{{Input: in, Answers: answers[1:3], Begun: true}}, 0.7))(t)
	opening := must(m.tokenizer.EncodeText(answers[2]))(t)[:1]
	if other := must(m.tokenizer.EncodeText(answers[1]))(t); other[0] != opening[0] {
		atMost(t, "the relative error of a beginning", math.Abs(begun[0][1]/math.Exp(oracle(prompt, opening, 0.7)[0][opening[0]])-1), 1e-3)
	}
	twice := must(m.Score(t.Context(), []lm.Question{{Input: in, Answers: []string{answers[1], answers[2], answers[2]}, Begun: true}}, 0.7))(t)[0]
	if atMost(t, "the relative error beside a repeat", math.Abs(twice[1]/begun[0][1]-1), 1e-3); twice[2] != 0 {
		t.Errorf("one answer was counted twice: %v", twice)
	}
	got := must(m.Score(t.Context(), []lm.Question{{Input: in, Answers: answers}, {Input: in, Answers: answers, Floor: floor}}, 0.7))(t)
	for i, p := range want {
		atMost(t, "the relative error of "+answers[i], math.Abs(got[0][i]/p-1), 1e-3)
		if floored := got[1][i]; p < floor && floored != 0 || p >= floor && floored != got[0][i] {
			t.Errorf("%q of probability %v is %v above a floor of %v", answers[i], p, floored, floor)
		}
	}
}

func TestSettledSeesTheTextSoFar(t *testing.T) {
	m, request := open(t, tinyModels[0], Options{}), hot(1, 400)[0] // random bytes: broken characters, and a few whole ones
	var seen []string
	request.IgnoreEOS, request.Settled = true, func(text string) bool { seen = append(seen, text); return false }
	ids := must(m.Generate(t.Context(), []lm.Request{request}))(t)[0].IDs
	for i := range ids {
		if want := m.tokenizer.Decode(ids[:i+1]); seen[i] != want {
			t.Fatalf("after %d tokens: %q, want %q", i+1, seen[i], want)
		}
	}
}
