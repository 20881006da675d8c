package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"tipster/task"
)

// words are common enough to be one token each, so a count of words is a count of tokens.
var words = strings.Fields(`
	answer book bread call care case check city clear close color cost count day door
	early end even every fact fair few field find first food form free friend full game give
	good great group hand hard help high home house idea just keep kind land large last
	learn left life light line list long look low make mark mind move name need new next
	night note number old open order page part place plan play point price read right road
	room rule run same school short show side small sound start step story table take
	test think time tree true turn use value view walk water way week word work write year`)

func filler(rng *rand.Rand, length int) string {
	picked := make([]string, length)
	for i := range picked {
		picked[i] = words[rng.IntN(len(words))]
	}
	return strings.Join(picked, " ")
}

// prompt is as long as learned prompts are.
func prompt(rng *rand.Rand) string { return filler(rng, 133) }

// sentence has 11 to 39 words, and 25 on average whatever the seed.
func sentence(rng *rand.Rand, index int) string { return filler(rng, 11+4*(index%8)) }

// passage is a text of the given length.
func passage(length int) func(*rand.Rand, int) string {
	return func(rng *rand.Rand, _ int) string { return filler(rng, length) }
}

// countdown is a problem in the task's own words.
func countdown(rng *rand.Rand, index int) string {
	return task.Countdown(puzzle(rng, index)).Input
}

// shortCountdown is a problem in about 75 tokens.
func shortCountdown(rng *rand.Rand, index int) string {
	numbers, target := puzzle(rng, index)
	return fmt.Sprintf("Your numbers are %v and your goal is %d. Join them with + - * / and brackets, "+
		"each used just once. Reason between <think> and </think>, and finish "+
		"with the whole expression between <answer> and </answer>, like <answer> 8 * (5 - 2) </answer>.", numbers, target)
}

// puzzle has three or four numbers. It need not be solvable.
func puzzle(rng *rand.Rand, index int) (numbers []int, target int) {
	for range 3 + index%2 {
		numbers = append(numbers, 1+rng.IntN(99))
	}
	return numbers, 10 + rng.IntN(91)
}
