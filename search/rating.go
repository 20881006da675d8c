package search

import "math"

// sweeps of the fit are enough, as each fit starts from the last.
const sweeps = 16

// rate makes members that met different rows comparable. It fits
//
//	reward = the member's skill + the row's ease
//
// by least squares, each ease shrunk towards 0 as if one more member had found the row ordinary.
// Evidence is skill less one standard error, so a lucky batch does not outrank a long record.
func rate(members []*member, rows int) {
	ease, met := make([]float64, rows), make([]float64, rows)
	for _, m := range members {
		for _, cell := range m.cells {
			met[cell.ID]++
		}
	}
	fitSkills := func(unratedOnly bool) {
		for _, m := range members {
			if unratedOnly && m.skill != 0 {
				continue
			}
			m.skill = 0
			for _, cell := range m.cells {
				m.skill += (cell.Value - ease[cell.ID]) / float64(len(m.cells))
			}
		}
	}
	fitSkills(true)
	for range sweeps {
		clear(ease)
		for _, m := range members {
			for _, cell := range m.cells {
				ease[cell.ID] += (cell.Value - m.skill) / (met[cell.ID] + 1)
			}
		}
		fitSkills(false)
	}

	var squares, cells float64
	for _, m := range members {
		for _, cell := range m.cells {
			residual := cell.Value - m.skill - ease[cell.ID]
			squares, cells = squares+residual*residual, cells+1
		}
	}
	for _, m := range members {
		if len(m.cells) > 0 {
			// Rounded, so that equal records tie whatever the order of the sums.
			m.evidence = math.Round((m.skill-math.Sqrt(squares/cells/float64(len(m.cells))))*1e9) / 1e9
		}
	}
	rankUnscoredLast(members)
}

// rankUnscoredLast places those that the budget left no time to score.
func rankUnscoredLast(members []*member) {
	lowest := 0.0
	for _, m := range members {
		if len(m.cells) > 0 {
			lowest = min(lowest, m.evidence)
		}
	}
	for _, m := range members {
		if len(m.cells) == 0 {
			m.evidence = lowest - 1
		}
	}
}
