package verifier

// Each class has these tallies.
const (
	classRows = iota
	classPredictions
	classHits
	classTallies
)

func (v label) Metrics() []Metric {
	width := classTallies * len(v.names)
	return []Metric{
		accuracy,
		{Name: "macro-f1", Width: width, Tally: v.tally, Combine: meanOverClasses(classF1)},
		{Name: "balanced-accuracy", Width: width, Tally: v.tally, Combine: meanOverClasses(classRecall)},
	}
}

// tally counts a reply that is no label against its row's class, and as a prediction of none.
func (v label) tally(sums []float64, c Case, r Result) {
	actual := v.targetClass(c.Target)
	if predicted, isLabel := v.classes[v.key(r.Label)]; isLabel {
		sums[predicted*classTallies+classPredictions]++
		if r.Score == 1 {
			actual = predicted // of several right labels, the one that was given
			sums[predicted*classTallies+classHits]++
		}
	}
	if actual >= 0 {
		sums[actual*classTallies+classRows]++
	}
}

func classF1(tallies []float64) (numerator, denominator float64) {
	return 2 * tallies[classHits], tallies[classRows] + tallies[classPredictions]
}

func classRecall(tallies []float64) (numerator, denominator float64) {
	return tallies[classHits], tallies[classRows]
}

// meanOverClasses leaves out a class whose ratio is 0/0, as scikit-learn does.
func meanOverClasses(ratio func(tallies []float64) (numerator, denominator float64)) func([]float64) float64 {
	return func(sums []float64) float64 {
		var sum, classes float64
		for ; len(sums) > 0; sums = sums[classTallies:] {
			if numerator, denominator := ratio(sums); denominator > 0 {
				sum += numerator / denominator
				classes++
			}
		}
		return sum / max(classes, 1)
	}
}
