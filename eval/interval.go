package eval

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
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
func Mean(scores []float64) Estimate {
	return estimate(scores, 0, 1, 2)
}

// Gain estimates how far one prompt's score is above another's, from their scores on the same
// examples in the same order.
func Gain(base, rival []float64) Estimate {
	return estimate(floats.SubTo(make([]float64, len(base)), rival, base), -1, 1, 1)
}

// estimate gives Student's interval after adding imagined values at each end of the range, as
// Agresti and Coull do for a proportion and Bonett and Price for a paired difference. Without them,
// twenty right answers out of twenty would claim to be certain.
func estimate(values []float64, low, high, imagined float64) Estimate {
	padded, weights := []float64{low, high}, []float64{imagined, imagined}
	for _, value := range values {
		padded, weights = append(padded, value), append(weights, 1)
	}
	n := floats.Sum(weights)
	centre, variance := stat.MeanVariance(padded, weights)
	margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(upperTail) * math.Sqrt(variance/n)
	return Estimate{
		Score: stat.Mean(values, nil),
		CI:    Interval{max(low, centre-margin), min(high, centre+margin)},
	}
}
