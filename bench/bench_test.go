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

func named(t *testing.T, name string) Workload {
	t.Helper()
	selected, err := Select([]string{name})
	if err != nil {
		t.Fatal(err)
	}
	return selected[0]
}

func TestSelect(t *testing.T) {
	for given, want := range map[string]string{
		"": "labels rollouts update", "step labels step": "step labels",
		"single all": "single labels rollouts update long step long-prompts shuffled ragged labels-10x first-token",
	} {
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
		"labels": {8, 64, 2}, "rollouts": {4, 32, 128}, "step": {16, 256, 32}, "long": {2, 32, 1024}, "single": {1, 1, 256},
		"long-prompts": {8, 1, 16}, "shuffled": {8, 64, 2}, "labels-10x": {80, 64, 2},
	} {
		requests := named(t, name).Requests
		first := requests(1)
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
		if !reflect.DeepEqual(first, requests(1)) || prompts[requests(2)[0].Messages[0].Content] {
			t.Errorf("the text of %s does not follow the seed", name)
		}
	}
}

func TestNoTwoPassesShareAPrompt(t *testing.T) {
	seen := map[string]bool{}
	for _, w := range Workloads() {
		for pass := range 3 {
			first := prompt(w.text(0, pass))
			if seen[first] {
				t.Errorf("pass %d of %s has text that a peer may have cached", pass, w.Name)
			}
			seen[first] = true
		}
	}
}

func TestShuffledRequestsAreNotGroupedByPrompt(t *testing.T) {
	runs := func(name string) int {
		return len(slices.CompactFunc(named(t, name).Requests(0), func(a, b lm.Request) bool { return a.Messages[0] == b.Messages[0] }))
	}
	if grouped, shuffled := runs("labels"), runs("shuffled"); grouped != 8 || shuffled < 400 {
		t.Errorf("the prompt changes %d times in labels and %d in shuffled", grouped, shuffled)
	}
}

func TestRaggedLimits(t *testing.T) {
	var limits []int
	total := 0
	for _, request := range named(t, "ragged").Requests(0) {
		limits, total = append(limits, request.MaxTokens), total+request.MaxTokens
	}
	inOrder := slices.IsSorted(limits)
	slices.Sort(limits)
	if inOrder || len(limits) != 128 || limits[0] != 4 || limits[127] != 256 || total/128 != 128 || limits[64] >= 128 {
		t.Errorf("the limits are %v, %d in all", limits, total)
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
