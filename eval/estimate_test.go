package eval

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
	"tipster/task"
	"tipster/verifier"
)

func TestPassAtAgreesWithEnumeration(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var sheet Sheet
		fewest := 8
		for _, scores := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0.1, 1}), 1, 8), 1, 5).Draw(t, "scores") {
			var samples []Outcome
			for _, score := range scores {
				samples = append(samples, scored(score))
			}
			sheet.Outcomes, fewest = append(sheet.Outcomes, samples), min(fewest, len(samples))
		}
		got := sheet.PassAt()
		if len(got) != fewest {
			t.Fatalf("%v; want k up to %d", got, fewest)
		}
		for k := 1; k <= fewest; k++ {
			want := 0.0
			for _, samples := range sheet.Outcomes {
				var right uint
				for i, outcome := range samples {
					right |= uint(hitIf(outcome.Score == 1)) << i
				}
				var passes, picks float64
				for pick := range uint(1) << len(samples) {
					if bits.OnesCount(pick) == k {
						passes, picks = passes+hitIf(pick&right != 0), picks+1
					}
				}
				want += passes / picks / float64(len(sheet.Outcomes))
			}
			if math.Abs(got[k]-want) > 1e-12 {
				t.Fatalf("pass@%d is %v, want %v", k, got[k], want)
			}
		}
	})
}

// labelled is a sheet of the replies to distinct inputs with those targets.
func labelled(v verifier.Verifier, targets, replies []string) Sheet {
	var sheet Sheet
	for x, target := range targets {
		c := verifier.Case{Input: "a b c d e", Target: target}
		sheet = sheet.Join(Sheet{Examples: []task.Example{{Case: c, ID: uint64(x)}}, Outcomes: [][]Outcome{judged(v, c, replies[x])}})
	}
	return sheet
}

func TestEveryMetricStaysInRangeAndAGainTurnsRound(t *testing.T) {
	v, _ := build(t, "label", "", "red", "green", "blue")
	property.Check(t, func(t *rapid.T) {
		targets := rapid.SliceOfN(rapid.SampledFrom([]string{"red", "green", "blue"}), 1, 20).Draw(t, "targets")
		replies := rapid.SliceOfN(rapid.SampledFrom([]string{"red", "green", "blue", "no"}), len(targets), len(targets))
		a, b := labelled(v, targets, replies.Draw(t, "a")), labelled(v, targets, replies.Draw(t, "b"))
		metric := rapid.SampledFrom(verifier.Metrics(v)).Draw(t, "metric")
		if e := a.Estimate(metric); !e.CI.Contains(e.Score) || e.CI[0] < 0 || e.CI[1] > 1 || e != a.Estimate(metric) || e.Score != a.Value(metric) {
			t.Fatalf("estimate %v", e)
		}
		up, down := a.GainOver(b, metric), b.GainOver(a, metric)
		noise := 0.15 * (up.CI[1] - up.CI[0]) // of the bootstrap
		if !up.CI.Contains(up.Score) || up.CI[0] < -1 || up.CI[1] > 1 || up.Score != -down.Score || math.Abs(up.CI[0]+down.CI[1]) > noise {
			t.Fatalf("gains %v and %v", up, down)
		}
	})
}

func TestASmallPerfectSampleIsNotCertainUnderAnyMetric(t *testing.T) {
	label, _ := build(t, "label", "", "a b c d", "b c d e")
	sari, _ := build(t, "sari", "")
	targets := slices.Repeat([]string{"a b c d", "b c d e"}, 10)
	for _, v := range []verifier.Verifier{label, sari} {
		sheet := labelled(v, targets, targets)
		for _, metric := range verifier.Metrics(v) {
			if e, tie := sheet.Estimate(metric), sheet.GainOver(sheet, metric); e.Score-e.CI[0] < 0.03 || tie.CI[0] > -0.1 || tie.CI[1] < 0.1 {
				t.Errorf("%s: %v, and against itself %v", metric.Name, e, tie)
			}
		}
	}
}

func TestRepeatsAndSamplesDoNotNarrowABootstrap(t *testing.T) {
	v, macroF1 := build(t, "label", "macro-f1", "red", "green")
	once, _ := classes(v, "red", "green").sheets(rand.New(rand.NewPCG(1, 2)), 30)
	often := Sheet{Examples: slices.Repeat(once.Examples, 5)}
	for _, samples := range slices.Repeat(once.Outcomes, 5) {
		often.Outcomes = append(often.Outcomes, slices.Repeat(samples, 4))
	}
	if got, want := often.Estimate(macroF1), once.Estimate(macroF1); math.Abs(got.CI[0]-want.CI[0])+math.Abs(got.CI[1]-want.CI[1]) > 1e-9 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGroupingALargeSheetKeepsItsInterval(t *testing.T) {
	v, balanced := build(t, "label", "balanced-accuracy", "red", "green")
	sheet, _ := classes(v, "red", "green").sheets(rand.New(rand.NewPCG(1, 2)), 20*mostUnits)
	got, want := sheet.Estimate(balanced).CI, Mean(sheet.Examples, sheet.Scores()).CI // alike, as the classes are even
	if ratio := (got[1] - got[0]) / (want[1] - want[0]); ratio < 0.88 || ratio > 1.12 {
		t.Errorf("got %v, want about %v", got, want)
	}
}

func TestASmallSteadyGainInAGradedScoreIsShown(t *testing.T) {
	base, rival := summaries(0.03, 0).sheets(rand.New(rand.NewPCG(1, 2)), 50)
	if gain := Gain(base.Examples, base.Scores(), rival.Scores()); gain.CI[0] <= 0 || gain.CI[1]-gain.CI[0] > 0.025 {
		t.Errorf("a gain of 0.02 with an SD of 0.03 gave %v", gain)
	}
}

func TestSummaryHasPassAtOnlyForRightOrWrong(t *testing.T) {
	label, accuracy := build(t, "label", "", "red", "green")
	got := labelled(label, []string{"red", "red", "red", "green"}, []string{"red", "red", "red", "red"}).Summarize(label, accuracy)
	if len(got.PassAt) != 1 || got.PassAt[1] != 0.75 || got.Metrics["balanced-accuracy"] != 0.5 || len(got.Metrics) != 3 {
		t.Errorf("labels gave %+v", got)
	}
	rouge, mean := build(t, "rouge", "")
	if got := labelled(rouge, []string{"a b"}, []string{"a b"}).Summarize(rouge, mean); got.PassAt != nil || got.Metrics["rouge-2"] != 1 {
		t.Errorf("ROUGE gave %+v", got)
	}
}

func BenchmarkMacroF1OfAMillionRows(b *testing.B) {
	v, macroF1 := build(b, "label", "macro-f1", "red", "green", "blue")
	base, rival := classes(v, "red", "green", "blue").sheets(rand.New(rand.NewPCG(1, 2)), 1_000_000)
	for b.Loop() {
		rival.GainOver(base, macroF1)
	}
}
