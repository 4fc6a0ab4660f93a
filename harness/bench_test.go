package harness_test

import (
	"fmt"
	"testing"

	"github.com/rnncheck/rnncheck/rnn/rnntest/sharedtest"
)

// BenchmarkAudit times whole audits by the wall clock, from the command line to the verdict.
func BenchmarkAudit(b *testing.B) {
	for _, m := range sharedtest.Models(b, "public/nets/*_[13]_*", "models/audit/tomita3-*", "models/audit/access-log") {
		for _, threads := range []string{"1", "2"} {
			b.Run(fmt.Sprintf("%s/threads=%s", m.Name, threads), func(b *testing.B) {
				var steps int64
				for b.Loop() {
					steps += resultOf(b, m, "audit", "--spec", m.Spec, "--steps", "10M", "--threads", threads).Steps
				}
				b.ReportMetric(float64(steps)/b.Elapsed().Seconds(), "steps/s")
			})
		}
	}
}
