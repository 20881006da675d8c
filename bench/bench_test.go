package bench

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"tipster/lm"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func TestSelect(t *testing.T) {
	for given, want := range map[string]string{"": "labels rollouts update", "step labels": "step labels"} {
		selected, err := Select(strings.Fields(given))
		var names []string
		for _, workload := range selected {
			names = append(names, workload.Name)
		}
		if err != nil || !slices.Equal(names, strings.Fields(want)) {
			t.Errorf("Select(%q) = %v, %v; want %s", given, names, err, want)
		}
	}
}

func TestGridsAreSeededAndShareAsPromised(t *testing.T) {
	for name, want := range map[string]struct{ prompts, inputs, tokens int }{
		"labels": {8, 64, 2}, "rollouts": {4, 32, 128}, "step": {16, 256, 32},
	} {
		selected, err := Select([]string{name})
		if err != nil {
			t.Fatal(err)
		}
		requests := selected[0].work.(grid).requests
		first := requests(seeded(1))
		prompts, inputs := map[string]bool{}, map[string]bool{}
		for _, request := range first {
			prompts[request.Messages[0].Content], inputs[request.Messages[1].Content] = true, true
			if request.MaxTokens != want.tokens || !request.IgnoreEOS {
				t.Fatalf("%s samples with %+v", name, request.Sampling)
			}
		}
		if len(prompts) != want.prompts || len(inputs) != want.inputs || len(first) != want.prompts*want.inputs {
			t.Errorf("%s has %d prompts x %d inputs in %d requests, want %+v", name, len(prompts), len(inputs), len(first), want)
		}
		if !reflect.DeepEqual(first, requests(seeded(1))) || prompts[requests(seeded(2))[0].Messages[0].Content] {
			t.Errorf("the text of %s does not follow the seed", name)
		}
	}
}

func TestUpdateSharesItsPromptAndWeighsEveryTerm(t *testing.T) {
	sequences := update{replies: 3, promptTokens: 5, replyTokens: 7}.sequences(seeded(1), 50)
	skippable := func(w lm.Terms) bool { return w.Logprob == 0 || w.Entropy == 0 || w.KL == 0 }
	for _, s := range sequences[1:] {
		if !slices.Equal(s.Prompt, sequences[0].Prompt) || slices.Equal(s.Reply, sequences[0].Reply) ||
			len(s.Weights) != 7 || slices.ContainsFunc(s.Weights, skippable) || slices.Max(s.Reply) >= 50 {
			t.Errorf("got %+v after %+v", s, sequences[0])
		}
	}
}
