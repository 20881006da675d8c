package eval

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
	"tipster/task"
)

func TestIntervalsCoverTheTruth(t *testing.T) {
	const trials = 1500
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		rows                 int
		base, rival, related float64 // related: how often the two share their luck on a row
	}{{20, 0.5, 0.5, 0}, {30, 0.02, 0.97, 0}, {50, 0.9, 0.95, 0.8}, {300, 0.41, 0.8, 0.5}, {300, 0.7, 0.72, 0.9}} {
		var means, gains float64
		for range trials {
			base, rival := make([]float64, c.rows), make([]float64, c.rows)
			for i := range base {
				luck := random.Float64()
				if luck < c.base {
					base[i] = 1
				}
				if random.Float64() >= c.related {
					luck = random.Float64()
				}
				if luck < c.rival {
					rival[i] = 1
				}
			}
			if meanOfDistinct(rival).CI.Contains(c.rival) {
				means += 1.0 / trials
			}
			if gainOfDistinct(base, rival).CI.Contains(c.rival - c.base) {
				gains += 1.0 / trials
			}
		}
		if min(means, gains) < 0.93 || c.rows >= 300 && max(means, gains) > 0.975 {
			t.Errorf("%+v: coverage %.3f of the mean and %.3f of the gain", c, means, gains)
		}
	}
}

func TestAgreementIsNotCertainty(t *testing.T) {
	ones := slices.Repeat([]float64{1}, 20)
	if got := meanOfDistinct(ones); got.Score != 1 || got.CI[1] != 1 || got.CI[0] < 0.75 || got.CI[0] > 0.86 {
		t.Errorf("20 of 20 gave %v", got)
	}
	if got := gainOfDistinct(ones, ones); got.Score != 0 || got.CI[0] != -got.CI[1] || got.CI[1] < 0.1 || got.CI[1] > 0.2 {
		t.Errorf("20 ties gave %v", got)
	}
}

func TestIntervalsHoldTheirEstimateAndStayInRange(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		rows := rapid.IntRange(1, 60).Draw(t, "rows")
		scores := rapid.SliceOfN(rapid.OneOf(rapid.Just(0.0), rapid.Just(1.0), rapid.Float64Range(0, 1)), rows, rows)
		a, b := scores.Draw(t, "a"), scores.Draw(t, "b")
		if mean := meanOfDistinct(a); !mean.CI.Contains(mean.Score) || mean.CI[0] < 0 || mean.CI[1] > 1 {
			t.Fatalf("mean %v", mean)
		}
		if gain := gainOfDistinct(a, b); !gain.CI.Contains(gain.Score) || gain.CI[0] < -1 || gain.CI[1] > 1 {
			t.Fatalf("gain %v", gain)
		}
	})
}

// repeated is n rows in which each input comes so many times.
func repeated(n, times int) []task.Example {
	examples := make([]task.Example, n)
	for i := range examples {
		examples[i].ID = uint64(i / times)
	}
	return examples
}

func meanOfDistinct(scores []float64) Estimate { return Mean(repeated(len(scores), 1), scores) }

func gainOfDistinct(base, rival []float64) Estimate { return Gain(repeated(len(base), 1), base, rival) }

func TestRepeatingRowsDoesNotNarrowAnInterval(t *testing.T) {
	scores := []float64{1, 0, 1, 1, 0, 1, 1, 1}
	var tenfold []float64
	for _, score := range scores {
		tenfold = append(tenfold, slices.Repeat([]float64{score}, 10)...)
	}
	got, want := Gain(repeated(80, 10), make([]float64, 80), tenfold), gainOfDistinct(make([]float64, 8), scores)
	if math.Abs(got.Score-want.Score)+math.Abs(got.CI[0]-want.CI[0])+math.Abs(got.CI[1]-want.CI[1]) > 1e-9 {
		t.Errorf("tenfold rows give %+v, want %+v", got, want)
	}
}

func TestUnevenRepeatsSeldomShowAGainThatIsNotThere(t *testing.T) {
	random, wrong := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		var examples []task.Example
		var base, rival []float64
		for id := uint64(0); len(examples) < 300; id++ {
			b, r := float64(random.IntN(2)), float64(random.IntN(2))
			for range 1 + int(random.ExpFloat64()*random.ExpFloat64()*3) {
				examples, base, rival = append(examples, task.Example{ID: id}), append(base, b), append(rival, r)
			}
		}
		if !Gain(examples, base, rival).CI.Contains(0) {
			wrong++
		}
	}
	if wrong > 70 {
		t.Errorf("%d of 1000 intervals leave out the true gain of 0", wrong)
	}
}
