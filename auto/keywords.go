package auto

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"tipster/task"
)

// A prompt has room for few rows, but a demonstration whose input is the words that mark a label tells of them all.

const (
	wordsInAList = 6
	// Each label has up to mostLists, and at least one, so that there are about usualLists in all.
	mostLists, usualLists = 3, 12
	// A word of a single row, or a very long one, is more likely a name or a number than a sign.
	fewestRowsOfAWord, mostBytesOfAWord = 2, 30
	leastMerit                          = 0.3
)

// usage is how the rows use a word, in any case.
type usage struct {
	written string      // as it first was
	rows    map[int]int // by class
	total   int
	spare   bool // a row that no prompt is raced on has it
}

func (r rows) usages(measured int) map[string]*usage {
	words := map[string]*usage{}
	for row, example := range r.examples {
		counted := map[*usage]bool{}
		for _, word := range wordsOf(example.Input) {
			key := strings.ToLower(word)
			if words[key] == nil {
				words[key] = &usage{written: word, rows: map[int]int{}}
			}
			if u := words[key]; !counted[u] {
				u.rows[r.classes[row]]++
				u.total++
				counted[u], u.spare = true, u.spare || row >= measured
			}
		}
	}
	return words
}

// keywords gives each class the words that most raise its share of the rows, the best first. A word that
// only the measured rows have would flatter a prompt in the race, and is left out.
func (r rows) keywords(measured int) [][]string {
	type keyword struct {
		word  string
		class int
		merit float64
	}
	var found []keyword
	for _, u := range r.usages(measured) {
		if !u.spare || len(u.written) > mostBytesOfAWord {
			continue
		}
		best := keyword{merit: leastMerit}
		for _, class := range slices.Sorted(maps.Keys(u.rows)) {
			rows := float64(u.rows[class])
			if merit := math.Sqrt(rows) * (rows/float64(u.total+1) - r.shares[class]); rows >= fewestRowsOfAWord && merit > best.merit {
				best = keyword{u.written, class, merit}
			}
		}
		if best.word != "" {
			found = append(found, best)
		}
	}
	slices.SortFunc(found, func(a, b keyword) int {
		return cmp.Or(cmp.Compare(b.merit, a.merit), len(b.word)-len(a.word), strings.Compare(a.word, b.word))
	})
	words := make([][]string, len(r.shares))
	for _, k := range found {
		words[k.class] = append(words[k.class], k.word)
	}
	return words
}

// findKeywords deals each label's keywords into lists, and gives the rows that stand for them.
func (s *search) findKeywords() (rows []int) {
	if !s.TryKeywords || len(s.Task.Labels) < 2 || s.room.shots == 0 || s.Revision < 2 {
		return nil
	}
	for class, words := range s.rows.keywords(s.ladder.height()) {
		lists := make([][]string, max(1, min(mostLists, usualLists/len(s.Task.Labels), len(words)/wordsInAList)))
		for i, word := range words[:min(len(words), wordsInAList*len(lists))] {
			lists[i%len(lists)] = append(lists[i%len(lists)], word)
		}
		for i, list := range lists {
			if row := s.rows.keywordRow(class, i); len(list) > 1 {
				rows, s.room.turns[row] = append(rows, row), &task.Turn{Input: strings.Join(list, " "), Output: s.Task.Labels[class]}
			}
		}
	}
	return rows
}

// withKeywords shows them all, but ends as before: the last demonstrations should look like an input.
func (s *search) withKeywords(r recipe) recipe {
	const lastShots = 3
	shots := slices.DeleteFunc(slices.Clone(r.shots), s.rows.isKeywords)
	end := max(0, len(shots)-lastShots)
	return r.with(slices.Concat(s.scatter(shots[:end], s.keywords), shots[end:]))
}

var toggleKeywords = move{"keywords", 3, func(s *search, p *member) recipe {
	if slices.ContainsFunc(p.shots, s.rows.isKeywords) && s.Random.IntN(3) == 0 {
		return p.with(slices.DeleteFunc(slices.Clone(p.shots), s.rows.isKeywords))
	}
	return s.withKeywords(p.recipe)
}}
