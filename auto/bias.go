package auto

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A small student leans towards some labels whatever the input, by an amount that changes with every
// demonstration. That hides how well a prompt tells the labels apart, so here it is fitted and set aside.

// table is a prompt's logits on some rows, with their right labels.
type table struct {
	logits  []logits
	classes []int
	weights []float64
}

func (s *search) tableOf(m *member, rows []int) table {
	return s.tabulate(rows, func(row int) logits { return m.marks[row].logits })
}

func (s *search) tabulate(rows []int, of func(row int) logits) (t table) {
	for _, row := range rows {
		t.logits, t.classes = append(t.logits, of(row)), append(t.classes, s.rows.classes[row])
	}
	t.weights = s.rows.weightsOf(rows)
	return t
}

// fit reads logits z as the probabilities softmax(sharpness x (z + shift)). Greedy decoding is the
// same at any sharpness, so a prompt is judged at the one that suits it.
type fit struct {
	sharpness float64
	shift     []float64 // nil is none
}

var sharpnesses = []float64{0.5, 1, 1.5, 2.2, 3.3, 5}

// shiftLoss is the price of a shift's mean square: to bring about a large one changes much else.
const shiftLoss = 0.01

func (f fit) cost() float64 {
	return shiftLoss * floats.Dot(f.shift, f.shift) / float64(max(1, len(f.shift)-1))
}

func (f fit) probabilities(z logits, into []float64) []float64 {
	copy(into, z)
	if f.shift != nil {
		floats.Add(into, f.shift)
	}
	top, total := floats.Max(into), 0.0
	for k := range into {
		into[k] = math.Exp(f.sharpness * (into[k] - top))
		total += into[k]
	}
	floats.Scale(1/total, into)
	return into
}

// losses gives each row's cross-entropy, flattened where it is large so that a few wrong labels do not rule.
func (t table) losses(f fit) []float64 {
	const knee = 3
	losses, p := make([]float64, len(t.logits)), make([]float64, len(t.logits[0]))
	for x, z := range t.logits {
		losses[x] = t.weights[x] * knee * math.Log1p(-math.Log(f.probabilities(z, p)[t.classes[x]]+math.SmallestNonzeroFloat64)/knee)
	}
	return losses
}

func (t table) mean(f fit) float64 { return floats.Sum(t.losses(f)) / float64(len(t.logits)) }

// sharpen gives the best fit that has no shift.
func (t table) sharpen() fit {
	return t.best(func(sharpness float64) fit { return fit{sharpness: sharpness} })
}

// unbias gives the best fit.
func (t table) unbias() fit {
	const iterations = 8
	width := len(t.logits[0])
	shift := make([]float64, width)
	return t.best(func(sharpness float64) fit {
		f := fit{sharpness, shift}
		for range iterations { // Newton's steps for each label alone, halved as they are taken together
			excess, curve := t.excess(f)
			for k := range shift {
				ridge := 2 * shiftLoss / float64(width-1)
				step := (sharpness*excess[k] + ridge*shift[k]) / (sharpness*sharpness*curve[k] + ridge)
				shift[k] -= max(-1, min(1, step/2))
			}
		}
		return fit{sharpness, slices.Clone(shift)}
	})
}

func (t table) best(at func(sharpness float64) fit) (best fit) {
	least := math.Inf(1)
	for _, sharpness := range sharpnesses {
		f := at(sharpness)
		if loss := t.mean(f) + f.cost(); loss < least {
			best, least = f, loss
		}
	}
	return best
}

// excess is how much more often each label is given than it is right, and the slope of that in its logit.
func (t table) excess(f fit) (excess, curve []float64) {
	width := len(t.logits[0])
	excess, curve, p := make([]float64, width), make([]float64, width), make([]float64, width)
	for x, z := range t.logits {
		weight := t.weights[x] / float64(len(t.logits))
		for k, p := range f.probabilities(z, p) {
			excess[k], curve[k] = excess[k]+weight*p, curve[k]+weight*p*(1-p)
		}
		excess[t.classes[x]] -= weight
	}
	return excess, curve
}
