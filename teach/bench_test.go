package teach

import (
	"testing"
	"time"

	"tipster/internal/lmtest"
)

// BenchmarkOutsideTheModels runs each method on scripted models, which take next to no time. What is
// left is tipster's own, the run folder included; a call to a small real student takes tens of milliseconds.
func BenchmarkOutsideTheModels(b *testing.B) {
	for _, name := range Methods() {
		b.Run(name, func(b *testing.B) {
			calls, took := 0, time.Duration(0)
			for b.Loop() {
				s := newScene(b, "method="+name, "budget=3000calls")
				if name == "fixed" {
					s.Prompt = planted
				}
				s.Task, s.teacher.Tips, s.mutator.Tips = lmtest.Task(b, 7000, 200, 2000), lmtest.Tips(500), lmtest.Tips(500)
				began := time.Now()
				calls += s.run(b).Rollouts
				took += time.Since(began)
			}
			b.ReportMetric(float64(took.Microseconds())/float64(calls), "µs/call")
		})
	}
}
