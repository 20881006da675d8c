package policy

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"tipster/task"
)

// Nearest shows each input the demonstrations most like it, the nearest last. Countdown problems are
// compared by their standardized count, target, sum, largest and smallest number, and texts by the
// words they share, rare words counting more.
type Nearest struct {
	Retrieval

	prepare   sync.Once
	closeness func(task.Example) []float64 // to each of Pool
}

// Prompts implements task.Policy.
func (n *Nearest) Prompts(_ context.Context, examples []task.Example) ([]task.Prompt, error) {
	n.prepare.Do(func() {
		if n.closeness = wordOverlap(n.Pool); len(n.Pool) > 0 && len(n.Pool[0].Numbers) > 0 {
			n.closeness = puzzleCloseness(n.Pool)
		}
	})
	return n.prompts(examples, func(e task.Example, allowed []int) []int {
		closeness := n.closeness(e)
		slices.SortStableFunc(allowed, func(a, b int) int { return cmp.Compare(closeness[b], closeness[a]) })
		chosen := allowed[:min(n.Shots, len(allowed))]
		slices.Reverse(chosen)
		return chosen
	}), nil
}

// ID implements task.Policy.
func (n *Nearest) ID() string { return Digest(n) }

// Kind implements Varying.
func (*Nearest) Kind() string { return "nearest" }

func (n *Nearest) String() string {
	return fmt.Sprintf("%s\nThen, for each input, the %d nearest of %d demonstrations.", n.Prefix.Instruction, n.Shots, len(n.Pool))
}

// wordOverlap is the cosine between sets of words, weighted by inverse document frequency.
func wordOverlap(pool []Shot) func(task.Example) []float64 {
	holders := map[string][]int{}
	for i, shot := range pool {
		for _, word := range words(shot.Input) {
			holders[word] = append(holders[word], i)
		}
	}
	weight := func(word string) float64 {
		return math.Pow(math.Log(float64(len(pool)+1)/float64(max(1, len(holders[word])))), 2)
	}
	lengths := make([]float64, len(pool))
	for i, shot := range pool {
		for _, word := range words(shot.Input) {
			lengths[i] += weight(word)
		}
	}
	return func(e task.Example) []float64 {
		closeness := make([]float64, len(pool))
		for _, word := range words(e.Input) {
			shared := weight(word)
			for _, i := range holders[word] {
				closeness[i] += shared / math.Sqrt(lengths[i])
			}
		}
		return closeness
	}
}

// words gives each once, in order. In scripts with no spaces, a character is a word.
func words(text string) []string {
	var all []string
	isGap := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number) }
	unspaced := func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), isGap) {
		if strings.ContainsFunc(word, unspaced) {
			all = append(all, strings.Split(word, "")...)
		} else {
			all = append(all, word)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func puzzleCloseness(pool []Shot) func(task.Example) []float64 {
	points := make([][]float64, len(pool))
	for i, shot := range pool {
		points[i] = puzzleFeatures(shot.Numbers, shot.Target)
	}
	scales := make([]float64, len(points[0]))
	for f := range scales {
		column := make([]float64, len(points))
		for i, point := range points {
			column[i] = point[f]
		}
		if deviation := stat.PopStdDev(column, nil); deviation > 0 {
			scales[f] = 1 / deviation
		}
	}
	for _, point := range points {
		floats.Mul(point, scales)
	}
	return func(e task.Example) []float64 {
		query := puzzleFeatures(e.Numbers, e.Target)
		floats.Mul(query, scales)
		closeness := make([]float64, len(points))
		for i, point := range points {
			closeness[i] = -floats.Distance(query, point, 2)
		}
		return closeness
	}
}

func puzzleFeatures(numbers []int, target string) []float64 {
	if len(numbers) == 0 { // not a puzzle, so its target is an answer and must not be read
		return make([]float64, 5)
	}
	goal, _ := strconv.Atoi(target) // checked when the problem was read
	sum := 0
	for _, number := range numbers {
		sum += number
	}
	return []float64{float64(len(numbers)), float64(goal), float64(sum), float64(slices.Max(numbers)), float64(slices.Min(numbers))}
}
