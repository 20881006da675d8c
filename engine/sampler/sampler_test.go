package sampler

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
	"tipster/lm"
)

func row(logits ...float32) Logits {
	l := Logits{All: logits}
	for token, logit := range logits {
		l.Top = append(l.Top, Candidate{int32(token), logit})
	}
	SortBestFirst(l.Top)
	return l
}

func TestDrawsFollowTheDistribution(t *testing.T) {
	const draws = 100_000
	for name, c := range map[string]struct {
		logits Logits
		s      lm.Sampling
		want   []float64
	}{
		"greedy takes the first of a tie": {row(0, 3, 3), lm.Sampling{}, []float64{0, 1, 0}},
		"temperature":                     {row(1, 0), lm.Sampling{Temperature: 0.6}, []float64{math.Exp(-0.1730), 1 - math.Exp(-0.1730)}},
		"temperature, with top-k":         {row(1, 0, -1), lm.Sampling{Temperature: 0.6, TopK: 2}, []float64{math.Exp(-0.1730), 1 - math.Exp(-0.1730), 0}},
		"temperature before top-p":        {row(2, 0), lm.Sampling{Temperature: 0.6, TopP: 0.95}, []float64{1, 0}},
		"top-p keeps the token across it": {row(2, 0), lm.Sampling{Temperature: 1, TopP: 0.95}, []float64{0.8808, 0.1192}},
		"top-k before top-p":              {row(1, 0, 0, 0), lm.Sampling{Temperature: 1, TopK: 2, TopP: 0.7}, []float64{1, 0, 0, 0}},
		"a tiny temperature":              {row(30, 31), lm.Sampling{Temperature: 1e-300}, []float64{0, 1}},
	} {
		shares := make([]float64, len(c.want))
		for i := range draws {
			shares[Draw(c.logits, c.s, lm.Noise{Seed: 1, Example: uint64(i % 100), Sample: uint64(i / 100 % 100)}, i/10_000)] += 1.0 / draws
		}
		for token, want := range c.want {
			if math.Abs(shares[token]-want) > 4*math.Sqrt(want*(1-want)/draws)+1e-9 {
				t.Errorf("%s: shares %v, want %v", name, shares, c.want)
				break
			}
		}
	}
}

// plainDraw is Draw with no short cut.
func plainDraw(l Logits, s lm.Sampling, noise lm.Noise, position int) int32 {
	kept := l.Top
	if s.TopK > 0 {
		kept = kept[:min(s.TopK, len(kept))]
	}
	mass := 0.0
	for _, c := range kept {
		mass += math.Exp(float64(c.Logit) / s.Temperature)
	}
	key := mix(mix(mix(mix(noise.Seed)+noise.Example)+noise.Sample) + uint64(position))
	winner, best, before := int32(-1), math.Inf(-1), 0.0
	for _, c := range kept {
		u := (float64(mix(key+uint64(c.Token)*golden)>>12) + 0.5) / (1 << 52)
		if score := float64(c.Logit)/s.Temperature - math.Log(-math.Log(1-u)); score > best && (s.TopP == 1 || before < s.TopP*mass) {
			winner, best = c.Token, score
		}
		before += math.Exp(float64(c.Logit) / s.Temperature)
	}
	return winner
}

func TestShortCutsChangeNoDraw(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		l := row(rapid.SliceOfN(rapid.Float32Range(-8, 8), 600, 600).Draw(t, "logits")...)
		s := lm.Sampling{
			Temperature: rapid.Float64Range(0.3, 3).Draw(t, "temperature"),
			TopK:        rapid.SampledFrom([]int{0, 1, 20, MaxTop, MaxTop + 1, 1000, math.MaxInt}).Draw(t, "k"),
			TopP:        rapid.SampledFrom([]float64{0.1003, 0.9503, 1}).Draw(t, "p"),
		}
		want := Needs(s, lm.Noise{}, 0)
		given := Logits{Top: l.Top[:max(1, want.Top)]}
		if want.All || want.Lots != nil {
			given.All = l.All
		}
		noise := lm.Noise{Seed: rapid.Uint64().Draw(t, "seed")}
		for position := range 20 {
			if got, want := Draw(given, s, noise, position), plainDraw(l, s, noise, position); got != want {
				t.Fatalf("position %d: drew %d, want %d", position, got, want)
			}
		}
	})
}
