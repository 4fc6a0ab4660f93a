//go:build peers && unix

package train

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// BenchmarkAgainstPyTorch alternates our updates with PyTorch's, and reports
// the median CPU time of each.
func BenchmarkAgainstPyTorch(b *testing.B) {
	python := exec.CommandContext(b.Context(), cmp.Or(os.Getenv("PYTHON"), "python3"), "testdata/pytorch_step.py")
	python.Stderr = os.Stderr
	ask, err1 := python.StdinPipe()
	answers, err2 := python.StdoutPipe()
	if err := cmp.Or(err1, err2, python.Start()); err != nil {
		b.Fatal(err)
	}
	cpuSeconds := func() float64 {
		var now unix.Timespec
		if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now); err != nil {
			b.Fatal(err)
		}
		return float64(now.Nano()) / 1e9
	}
	median := func(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }
	for _, words := range []int{8, 32, 128, 512} {
		b.Run(fmt.Sprint("batch=", words), func(b *testing.B) {
			var ours, theirs []float64
			step := benchmarkStep(b, words)
			for b.Loop() {
				start := cpuSeconds()
				step()
				ours, theirs = append(ours, cpuSeconds()-start), append(theirs, 0)
				fmt.Fprintln(ask, words)
				if _, err := fmt.Fscanln(answers, &theirs[len(theirs)-1]); err != nil {
					b.Fatalf("PyTorch did not answer: %v", err)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1e3*median(ours), "ms/rnncheck")
			b.ReportMetric(1e3*median(theirs), "ms/pytorch")
			b.ReportMetric(median(theirs)/median(ours), "speedup")
		})
	}
}
