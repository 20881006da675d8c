package eval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"tipster/task"
)

const upperTail = 0.975 // of a two-sided 95% interval

// Interval is a 95% confidence interval: its low end, then its high end.
type Interval [2]float64

// Contains reports whether x is in the interval, its ends included.
func (i Interval) Contains(x float64) bool { return i[0] <= x && x <= i[1] }

// Estimate is a value measured on examples, with its interval.
type Estimate struct {
	Score float64  `json:"score"`
	CI    Interval `json:"ci"`
}

// Mean estimates a prompt's score from its scores in 0..1 on one or more examples.
func Mean(examples []task.Example, scores []float64) Estimate {
	return ofScores.estimate(examples, scores)
}

// Gain estimates how far one prompt's score is above another's, from their scores on the same examples.
func Gain(examples []task.Example, base, rival []float64) Estimate {
	return ofGains.estimate(examples, difference(rival, base))
}

func difference(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }

// ends is the range of some values, and how many rows are imagined at each end of it. Without those,
// twenty right answers out of twenty would claim to be certain.
type ends struct{ low, high, imagined float64 }

var (
	ofScores = ends{0, 1, 2}  // as Agresti and Coull have for a proportion
	ofGains  = ends{-1, 1, 1} // as Bonett and Price have for a paired difference
)

// estimate gives Student's interval over the values and the imagined rows.
func (e ends) estimate(examples []task.Example, values []float64) Estimate {
	means, weights := byInput(examples, values)
	squares := floats.MulTo(make([]float64, len(weights)), weights, weights)
	near := e.drawnTo(means)
	means = append(means, near.low, near.high)
	weights, squares = append(weights, near.imagined, near.imagined), append(squares, near.imagined, near.imagined)
	n, centre := floats.Sum(weights), stat.Mean(means, weights)
	return e.around(stat.Mean(values, nil), centre, stat.MomentAbout(2, means, centre, squares)/(n-1), n)
}

// around gives score the interval of a centre with that variance, from n pieces of evidence.
func (e ends) around(score, centre, variance, n float64) Estimate {
	margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(upperTail) * math.Sqrt(variance)
	return Estimate{score, Interval{min(score, max(e.low, centre-margin)), max(score, min(e.high, centre+margin))}}
}

// drawnTo moves the ends towards the extremes seen, and lightens them, as the values show more
// shades between right and wrong. Rows at -1 and +1 would swamp real differences of ROUGE. Values that
// are only right, wrong or tied leave the ends as they are.
func (e ends) drawnTo(values []float64) ends {
	const grain, plenty = 1e9, 100
	shades := map[float64]bool{}
	for i := 0; i < len(values) && len(shades) < plenty; i++ {
		if shade := math.Round(values[i]*grain) / grain; shade != math.Trunc(shade) {
			shades[shade] = true
		}
	}
	doubt := 1 / float64(1+len(shades))
	low, high := slices.Min(values), slices.Max(values)
	if e.low < 0 { // a gain's rows must favour neither prompt
		low, high = min(low, -high), max(high, -low)
	}
	return ends{low + doubt*(e.low-low), high + doubt*(e.high-high), e.imagined * (1 + 3*doubt) / 4}
}

// byInput pools rows that repeat an input, since they get one reply and are one piece of evidence.
// The weights follow the pools' sizes, and add up to Kish's effective sample size.
func byInput(examples []task.Example, values []float64) (means, weights []float64) {
	pools := make(map[uint64]int, len(values))
	for i, value := range values {
		pool, seen := pools[examples[i].ID]
		if !seen {
			pool, pools[examples[i].ID], means, weights = len(means), len(means), append(means, 0), append(weights, 0)
		}
		means[pool] += value
		weights[pool]++
	}
	floats.Div(means, weights)
	floats.Scale(floats.Sum(weights)/floats.Dot(weights, weights), weights)
	return means, weights
}
