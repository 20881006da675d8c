package eval

import (
	"math"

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

// Estimate is a mean over examples, with its interval.
type Estimate struct {
	Score float64  `json:"score"`
	CI    Interval `json:"ci"`
}

// Mean estimates a prompt's score from its scores in 0..1 on one or more examples.
func Mean(examples []task.Example, scores []float64) Estimate {
	return estimate(examples, scores, 0, 1, 2)
}

// Gain estimates how far one prompt's score is above another's, from their scores on the same examples.
func Gain(examples []task.Example, base, rival []float64) Estimate {
	return estimate(examples, floats.SubTo(make([]float64, len(base)), rival, base), -1, 1, 1)
}

// estimate gives Student's interval after adding imagined values at each end of the range, as
// Agresti and Coull do for a proportion and Bonett and Price for a paired difference. Without them,
// twenty right answers out of twenty would claim to be certain.
func estimate(examples []task.Example, values []float64, low, high, imagined float64) Estimate {
	means, weights := byInput(examples, values)
	squares := floats.MulTo(make([]float64, len(weights)), weights, weights)
	means, weights, squares = append(means, low, high), append(weights, imagined, imagined), append(squares, imagined, imagined)
	n, centre := floats.Sum(weights), stat.Mean(means, weights)
	margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(upperTail) * math.Sqrt(stat.MomentAbout(2, means, centre, squares)/(n-1))
	return Estimate{
		Score: stat.Mean(values, nil),
		CI:    Interval{max(low, centre-margin), min(high, centre+margin)},
	}
}

// byInput pools rows that repeat an input, since they get one reply and are one piece of evidence.
// The weights follow the pools' sizes, and add up to Kish's effective sample size.
func byInput(examples []task.Example, values []float64) (means, weights []float64) {
	pools := map[uint64]int{}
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
