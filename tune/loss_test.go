//go:build cgo

package tune_test

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tipster/engine"
	"tipster/lm"
	"tipster/task"
)

// merged is the student with its adapter as it stands.
func (s *student) merged(t *testing.T) *engine.Model {
	t.Helper()
	path := filepath.Join(t.TempDir(), "now.gguf")
	must(t, s.SaveTuned(s.learner, path))
	model, err := s.OpenTuned(t.Context(), path)
	must(t, err)
	t.Cleanup(model.Close)
	return model
}

// logprob is that of a whole reply, with no adapter and no other sequence.
func logprob(t *testing.T, model *engine.Model, s lm.Sequence) (sum float64) {
	t.Helper()
	plain, err := model.NewLearner(lm.LoRA{Rank: 1, Alpha: 1, Targets: []string{"q"}})
	must(t, err)
	defer plain.Close()
	terms, err := plain.Measure(t.Context(), []lm.Sequence{s}, 1)
	must(t, err)
	for _, token := range terms[0] {
		sum += token.Logprob
	}
	return sum
}

// meanLoss takes each target's probability from the generator's scoring, and not from the trainer.
func (s *scene) meanLoss(t *testing.T, model *engine.Model, rows []task.Example) float64 {
	t.Helper()
	var sum, tokens float64
	for _, row := range rows {
		p, err := model.Score(t.Context(), []lm.Question{{Input: s.Task.Input(task.Prompt{Instruction: "Reply."}, row.Input), Answers: []string{row.Target}}}, 1)
		must(t, err)
		count, err := model.CountTokens(row.Target)
		must(t, err)
		sum, tokens = sum-math.Log(p[0][0]), tokens+float64(count+1)
	}
	return sum / tokens
}

func wantWeights(t *testing.T, s lm.Sequence, want lm.Terms) {
	t.Helper()
	for _, got := range s.Weights {
		wantNear(t, "the weight of a log-probability", got.Logprob, want.Logprob)
		wantNear(t, "the weight of a KL", got.KL, want.KL)
	}
}

func TestSFTLossIsTheMeanOverReplyTokens(t *testing.T) {
	s := newScene(t, "method=sft", "steps=6", "batch_size=6", "learning_rate=0.01")
	s.useTask(t, rows("train", 6), evenLength)
	var want []float64
	s.student.accumulate = func(batch []lm.Sequence) {
		want = append(want, s.meanLoss(t, s.student.merged(t), s.Task.Train))
		tokens := 0.0
		for _, sequence := range batch {
			tokens += float64(len(sequence.Reply))
		}
		for _, sequence := range batch {
			wantWeights(t, sequence, lm.Terms{Logprob: -1 / tokens})
		}
	}
	result, tokens := s.run(t), 0
	for i, step := range s.steps(t) {
		tokens += step.Tokens
		// Scoring accepts any end token, and training only the chat's.
		if step.Loss < want[i]-1e-3 || step.Loss > want[i]*1.02 {
			t.Errorf("step %d has the loss %v, want %v", i+1, step.Loss, want[i])
		}
	}
	if got := result.Training; len(want) != 6 || got.Tokens != tokens || *got.Loss > *got.LossBefore/2 {
		t.Errorf("%d steps and %d tokens gave %+v, with the validation loss %v", len(want), tokens, got, *got.Loss)
	}
}

func TestIPOLossIsTheSquaredMissOfTheMargin(t *testing.T) {
	s := newScene(t, "method=ipo", "steps=4", "batch_size=3", "beta=0.25", "learning_rate=0.003")
	var losses, margins []float64
	s.student.accumulate = func(batch []lm.Sequence) {
		now, loss, margin := s.student.merged(t), 0.0, 0.0
		for pair := range slices.Chunk(batch, 2) {
			if s.student.score(pair[0]) != 1 || s.student.score(pair[1]) != 0 || !slices.Equal(pair[0].Prompt, pair[1].Prompt) {
				t.Errorf("%v is not a winner and a loser", pair)
			}
			h := logprob(t, now, pair[0]) - logprob(t, now, pair[1]) - logprob(t, s.student.Model, pair[0]) + logprob(t, s.student.Model, pair[1])
			loss, margin = loss+(h-2)*(h-2)/3, margin+h/3
			wantWeights(t, pair[0], lm.Terms{Logprob: 2 * (h - 2) / 3})
			wantWeights(t, pair[1], lm.Terms{Logprob: -2 * (h - 2) / 3})
		}
		losses, margins = append(losses, loss), append(margins, margin)
	}
	s.run(t)
	for i, step := range s.steps(t) {
		wantNear(t, "the loss", step.Loss, losses[i])
		wantNear(t, "1 + the margin", 1+step.Margin, 1+margins[i])
	}
	if wantNear(t, "the first loss", losses[0], 4); len(losses) != 4 || math.Abs(losses[3]-4) < 0.05 {
		t.Errorf("the losses are %v", losses)
	}
}

func TestRLOOWeighsEachReplyByItsLeaveOneOutAdvantage(t *testing.T) {
	const rows, samples, steps = 4, 3, 5
	s := newScene(t, "method=rloo", "steps=5", "batch_size=4", "samples=3", "kl_weight=0.6", "learning_rate=0.003")
	groups := 0
	s.student.accumulate = func(batch []lm.Sequence) {
		for group := range slices.Chunk(batch, samples) {
			groups++
			sum := s.student.score(group[0]) + s.student.score(group[1]) + s.student.score(group[2])
			if sum == 0 || sum == samples {
				t.Error("a group of equal scores was trained on")
			}
			for _, reply := range group {
				own := s.student.score(reply)
				wantWeights(t, reply, lm.Terms{Logprob: -(own - (sum-own)/(samples-1)) / (rows * samples), KL: 0.6 / (rows * samples)})
			}
		}
	}
	s.run(t)
	if events := s.steps(t); groups == 0 || groups == rows*steps || events[0].KL > 1e-6 || events[steps-1].KL < 1e-4 || events[0].Entropy <= 0 {
		t.Errorf("%d groups were trained on, in %+v", groups, events)
	}
}

func TestDistillTrainsOnRightRepliesWithoutTheirPrompt(t *testing.T) {
	s := newScene(t, "method=distill", "steps=2", "prompt=Think hard, then answer.", "temperature=1")
	right := func(reply string) float64 {
		return evenLength(reply) * float64(1-min(1, strings.Count(reply, "\uFFFD")))
	}
	s.useTask(t, rows("train", 40), right)
	s.student.finishes = true
	trained := 0
	s.student.accumulate = func(batch []lm.Sequence) {
		for _, sequence := range batch {
			trained++
			if !slices.ContainsFunc(s.Task.Train, func(row task.Example) bool {
				for _, text := range s.student.texts {
					want, err := s.student.Encode(s.Task.Input(task.Prompt{Instruction: "Reply."}, row.Input), text)
					if must(t, err); !slices.Equal(want.Prompt, sequence.Prompt) {
						return false
					} else if right(text) == 1 && slices.Equal(want.Reply, sequence.Reply) {
						return true
					}
				}
				return false
			}) {
				t.Errorf("%v is not a right reply under the base prompt", sequence)
			}
		}
	}
	if s.run(t); trained == 0 || !strings.Contains(s.student.instructions, "Think hard") {
		t.Errorf("%d replies were trained on", trained)
	}
}

func TestDistillTrainsOnALabelAsTheTaskSpellsIt(t *testing.T) {
	s := newScene(t, "method=distill", "steps=1", "prompt=Shout.")
	s.Verifier, s.Labels = "label", []string{"yes", "no"}
	labelled := func(name string) []task.Row {
		all := rows(name, 12)
		for i := range all {
			all[i].Target = s.Labels[i%2]
		}
		return all
	}
	var err error
	s.Task, err = task.Build(s.Spec, task.Parts{Data: labelled("train"), Val: labelled("validation"), Test: labelled("test")})
	must(t, err)
	want, err := s.student.Encode(s.Task.Input(task.Prompt{}, "row"), "yes")
	must(t, err)
	var trained []lm.Sequence
	s.student.finishes, s.student.says = true, " YES"
	s.student.accumulate = func(batch []lm.Sequence) { trained = append(trained, batch...) }
	s.run(t)
	if len(trained) == 0 || slices.ContainsFunc(trained, func(sequence lm.Sequence) bool { return !slices.Equal(sequence.Reply, want.Reply) }) {
		t.Errorf("it trained on %v, want the reply %v", trained, want.Reply)
	}
}
