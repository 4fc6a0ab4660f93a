package rnn_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/load"
	"github.com/rnncheck/rnncheck/rnn/rnntest/sharedtest"
)

// A unit of this model creeps for thousands of steps, so a small bias in a
// gate function would move its fault far from where PyTorch has it.
func TestSlowDriftFailsWherePyTorchDoes(t *testing.T) {
	m := sharedtest.Models(t, "models/audit/slow-drift")[0]
	loaded, err := load.File(m.Path(), load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	def, want := loaded.Network.Definition(), len(m.KnownFault.Word)
	decision, err := rnn.NewDecision(def.Link, def.Outputs(), 1, rnn.Threshold{})
	if err != nil {
		t.Fatal(err)
	}
	var vocab []string
	data, err := os.ReadFile(filepath.Join(m.Dir, "vocab.json"))
	if err == nil {
		err = json.Unmarshal(data, &vocab)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, net := range rnn.Variants(def) {
		stepper, state, scores := net.NewStepper(), def.Start(), make([]float32, def.Outputs())
		length := 0
		for class := 1; class == 1 && length < 2*want; length += 2 {
			stepper.Step(state, state, []int32{int32(slices.Index(vocab, "1"))})
			stepper.Step(state, state, []int32{int32(slices.Index(vocab, "0"))})
			stepper.Scores(scores, state)
			var wide []float64
			for _, s := range scores {
				wide = append(wide, float64(s))
			}
			class, _ = decision.Decide(wide)
		}
		t.Logf("%s first rejects 1010... at length %d", net.Kernel(), length)
		if length < want*99/100 || length > want*101/100 {
			t.Errorf("%s: that is not within 1%% of %d", net.Kernel(), want)
		}
	}
}
