package eval

import (
	"maps"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"tipster/verifier"
)

const (
	replicates = 400  // only their variance is used, which needs far fewer than a percentile
	mostUnits  = 1000 // more inputs than this are dealt at random into so many groups
)

// unit is what the bootstrap reweighs as a whole: every row and sample of an input, or an imagined row.
type unit struct {
	tallies []float64 // the metric's, of each sheet in turn
	weight  float64   // its mean over replicates
}

func (u unit) draw(random *rand.Rand) float64 {
	if u.weight == 1 {
		return random.ExpFloat64() // the same distribution, much sooner
	}
	return distuv.Gamma{Alpha: u.weight, Beta: 1, Src: random}.Rand()
}

// bootstrap estimates a metric that is not a mean, of one sheet, or of a first sheet less a second.
// It is Rubin's bootstrap, whose weights are never 0, so that a rare class is in every replicate.
func bootstrap(e ends, metric verifier.Metric, sheets ...Sheet) Estimate {
	examples, scores, score := sheets[0].Examples, sheets[0].Scores(), sheets[0].Value(metric)
	if len(sheets) > 1 {
		scores, score = difference(scores, sheets[1].Scores()), score-sheets[1].Value(metric)
	}
	means, weights := byInput(examples, scores)
	n := floats.Sum(weights)

	units := inputUnits(metric, sheets, len(means))
	imagined := classUnits(metric, sheets, e.imagined, n)
	units = append(units, imagined...)

	sums := make([]float64, len(sheets)*metric.Width)
	value := func(weight func(unit) float64) float64 {
		clear(sums)
		for _, u := range units {
			floats.AddScaled(sums, weight(u), u.tallies)
		}
		if len(sheets) > 1 {
			return metric.Combine(sums[:metric.Width]) - metric.Combine(sums[metric.Width:])
		}
		return metric.Combine(sums)
	}
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float64, replicates)
	for i := range values {
		values[i] = value(func(u unit) float64 { return u.draw(random) })
	}
	centre, variance := value(func(u unit) float64 { return u.weight }), stat.Variance(values, nil)

	if len(imagined) == 0 { // no reply can be imagined, so the rows' own scores stand in
		near := e.drawnTo(means)
		reach := (near.high - near.low) / 2 / (n + 2*near.imagined)
		e.imagined, variance = near.imagined, variance+2*near.imagined*reach*reach
	}
	n += 2 * e.imagined
	return e.around(score, centre, variance*(n+1)/(n-1), n)
}

// inputUnits tallies the sheets by input.
func inputUnits(metric verifier.Metric, sheets []Sheet, inputs int) []unit {
	var units []unit
	places := map[uint64]int{}
	for x, example := range sheets[0].Examples {
		key := example.ID
		if inputs > mostUnits {
			key = rand.NewPCG(key, key).Uint64() % mostUnits
		}
		place, seen := places[key]
		if !seen {
			place, places[key] = len(units), len(units)
			units = append(units, unit{make([]float64, len(sheets)*metric.Width), 1})
		}
		for s, sheet := range sheets {
			for _, outcome := range sheet.Outcomes[x] {
				metric.Tally(units[place].tallies[s*metric.Width:][:metric.Width], example.Case, outcome.Result)
			}
		}
	}
	return units
}

// classUnits shares the imagined rows among the classes, as Price and Bonett do for a sum of
// proportions: rows that the first sheet gets right and a second wrong, and as many the other way
// round. A metric that does not count labels gets none.
func classUnits(metric verifier.Metric, sheets []Sheet, imagined, n float64) []unit {
	examples := sheets[0].Examples
	heft := make([]float64, len(sheets)) // of a typical input, with its repeats and samples
	for s, sheet := range sheets {
		for _, samples := range sheet.Outcomes {
			heft[s] += float64(len(samples)) / n
		}
	}
	row := func(target, mistake string, firstRight bool) []float64 {
		tallies := make([]float64, len(sheets)*metric.Width)
		for s := range sheets {
			result := verifier.Result{Label: mistake}
			if firstRight == (s == 0) {
				result = verifier.Result{Score: 1, Label: target}
			}
			own := tallies[s*metric.Width:][:metric.Width]
			metric.Tally(own, verifier.Case{Target: target}, result)
			floats.Scale(heft[s], own)
		}
		return tallies
	}
	if floats.Sum(row(examples[0].Target, "", true)) == 0 {
		return nil
	}
	seen := map[string]bool{}
	for x := range examples {
		seen[examples[x].Target] = true
	}
	var units []unit
	classes := slices.Sorted(maps.Keys(seen))
	for i, target := range classes {
		mistake, weight := classes[(i+1)%len(classes)], imagined/float64(len(classes))
		if mistake == target {
			mistake = ""
		}
		units = append(units, unit{row(target, mistake, true), weight}, unit{row(target, mistake, false), weight})
	}
	return units
}
