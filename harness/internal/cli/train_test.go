package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestTrainingAndKMeansRecoverEveryGrammar(t *testing.T) {
	d := newDesk(t)
	for n := 1; n <= 7; n++ {
		for _, cell := range []string{"gru", "second-order"} {
			d.run(0, fmt.Sprintf("train --spec grammar:tomita%d --cell %s -o m.onnx", n, cell))
			d.run(0, fmt.Sprintf("extract m.onnx --spec grammar:tomita%d --method kmeans --steps 10M --no-corpus", n), "the same as the spec")
		}
	}
}

func TestReproduceWritesAndResumes(t *testing.T) {
	d := newDesk(t)
	for paper, want := range map[string]string{"wang": "| Tomita 7 |", "weiss": "| refinement |"} {
		command := "reproduce " + paper + " --quick -o " + paper
		first := d.run(0, command, want)
		plots, _ := filepath.Glob(paper + "/*.png")
		runs, _ := filepath.Glob(paper + "/runs/tomita1*")
		if len(plots) < 2 || len(runs) == 0 {
			t.Fatalf("%d plots and %d stored runs", len(plots), len(runs))
		}
		// Weiss's tables have times, so they repeat only if the other runs are read back.
		if err := os.Remove(runs[0]); err != nil || len(d.run(0, command)) != len(first) {
			t.Errorf("%s gives other tables after resuming: %v", paper, err)
		}
	}
}
