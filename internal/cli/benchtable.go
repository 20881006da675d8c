package cli

import (
	"fmt"
	"slices"

	"tipster/bench"
)

func (t timings) print(out *output) {
	rows := [][]string{{"workload", "seconds", "min-max", "requests", "delivered", "computed", "reply tokens", "tokens/s", "peak memory"}}
	var setups []bench.Setup
	workloads := map[bench.Setup][]string{}
	for _, r := range t.Results {
		rows = append(rows, []string{
			r.Workload, secondsCell(r.Seconds), spreadCell(r.Spread), fmt.Sprint(r.Requests),
			tokenCell(r.DeliveredTokens), tokenCell(r.ComputedTokens), tokenCell(r.GeneratedTokens + r.TrainedTokens),
			fmt.Sprintf("%.0f", r.TokensPerSecond), byteSize(r.PeakMemory),
		})
		if workloads[r.Setup] == nil {
			setups = append(setups, r.Setup)
		}
		workloads[r.Setup] = append(workloads[r.Setup], r.Workload)
	}
	out.table(rows)
	if slices.ContainsFunc(t.Results, func(r bench.Result) bool { return r.PeakScope == bench.ProcessScope }) {
		out.printf("Peak memory is that of the process so far, as this system does not let it be reset.\n")
	}
	for _, s := range setups {
		if out.printf("\n"); len(setups) > 1 {
			out.printf("%s:\n", list(workloads[s]))
		}
		out.printf("%s on %s, %s, %s\nkernels: %s\n", s.Model, s.Device, s.Precision, counted(s.Threads, "thread"), s.Kernels)
	}
	if len(t.Peers) > 0 {
		t.printPeers(out)
	}
}

// printPeers has a row for each workload and peer, so that any number of peers fit.
func (t timings) printPeers(out *output) {
	rows := [][]string{{"workload", "our seconds", "peer", "its seconds", "min-max", "its time / ours"}}
	notes := ""
	for _, r := range t.Results {
		for _, p := range r.Peers {
			seconds, spread, ratio := "-", "-", "-"
			switch {
			case p.Error != "":
				seconds = "failed"
			case p.PeerTime != nil:
				seconds, spread = secondsCell(p.Seconds), spreadCell(p.Spread)
			}
			if p.Ratio > 0 {
				ratio = fmt.Sprintf("%.2fx", p.Ratio)
			}
			if p.Note != "" && r.Servable() {
				notes += fmt.Sprintf("No ratio for %s on %s:\n  %s\n", p.Name, r.Workload, p.Note)
			}
			rows = append(rows, []string{r.Workload, secondsCell(r.Seconds), p.Name, seconds, spread, ratio})
		}
	}
	out.printf("\n")
	out.table(rows)
	out.printf("\n%s", notes)
	for _, p := range t.Peers {
		if p.Error == "" {
			out.printf("%s serves %q, %s at a time\n", p.Name, p.Serves, counted(p.Concurrency, "request"))
		}
	}
	out.printf("seed: %d\n", t.Seed)
}

func secondsCell(seconds float64) string { return fmt.Sprintf("%.2f", seconds) }

// spreadCell shows a dash for one pass, which says nothing of the spread.
func spreadCell(s bench.Spread) string {
	if len(s.AllSeconds) < 2 {
		return "-"
	}
	return secondsCell(s.MinSeconds) + "-" + secondsCell(s.MaxSeconds)
}

// tokenCell shows a dash for a count that does not apply to the workload.
func tokenCell(tokens int64) string {
	if tokens == 0 {
		return "-"
	}
	return fmt.Sprint(tokens)
}
