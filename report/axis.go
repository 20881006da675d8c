package report

import (
	"math"
	"strconv"
)

// axis maps values to places, between round ends.
type axis struct {
	low, high, stride float64
	from, to          float64
}

// newAxis covers the values with about five strides, each 1, 2 or 5 times a power of ten.
func newAxis(values []float64, whole bool, from, to float64) axis {
	low, high := math.Inf(1), math.Inf(-1)
	for _, value := range values {
		low, high = min(low, value), max(high, value)
	}
	if size := max(math.Abs(low), math.Abs(high)); high-low <= max(1e-6*size, 1e-12) {
		reach := max(size/10, 0.1)
		if whole {
			reach = math.Ceil(reach)
		}
		if high += reach; low != 0 {
			low -= reach
		}
	}
	rough := high/6 - low/6
	stride := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, multiple := range []float64{1, 2, 5, 10} {
		if stride*multiple >= rough*(1-1e-9) {
			stride *= multiple
			break
		}
	}
	if whole {
		stride = max(stride, 1)
	}
	return axis{math.Floor(low/stride+1e-9) * stride, math.Ceil(high/stride-1e-9) * stride, stride, from, to}
}

func (a axis) place(value float64) float64 {
	return a.from + (a.to-a.from)*(value-a.low)/(a.high-a.low)
}

// ticks yields each round value's place and label.
func (a axis) ticks(yield func(float64, string) bool) {
	first := math.Round(a.low / a.stride)
	for i := 0.0; i <= min(10, math.Round((a.high-a.low)/a.stride)); i++ {
		value := (first + i) * a.stride
		label := strconv.FormatFloat(value, 'f', max(0, -int(math.Floor(math.Log10(a.stride)))), 64)
		if len(label) > 7 {
			label = strconv.FormatFloat(value, 'g', 3, 64)
		}
		if !yield(a.place(value), label) {
			return
		}
	}
}
