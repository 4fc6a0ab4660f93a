package rnn_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/cputime"
	"github.com/rnncheck/rnncheck/rnn/rnntest"
)

func benchShape(cell rnn.Cell, units ...int) rnntest.Shape {
	return rnntest.Shape{Cell: cell, Inputs: 2, Embedding: 3, Units: units, Outputs: 2}
}

var benchModels = []struct {
	name  string
	shape rnntest.Shape
}{
	{"1x4-GRU", benchShape(rnn.GRU, 4)},
	{"1x8-GRU", benchShape(rnn.GRU, 8)},
	{"1x16-Elman", benchShape(rnn.Elman, 16)},
	{"1x16-LSTM", benchShape(rnn.LSTM, 16)},
	{"1x32-GRU", benchShape(rnn.GRU, 32)},
	{"2x50-GRU", benchShape(rnn.GRU, 50, 50)},
	{"2x50-LSTM", benchShape(rnn.LSTM, 50, 50)},
	{"2x256-LSTM", benchShape(rnn.LSTM, 256, 256)},
	{"2x256-LSTM-10000-ids", rnntest.Shape{Cell: rnn.LSTM, Inputs: 10000, Embedding: 128, Units: []int{256, 256}, Outputs: 2}},
	{"1x1024-GRU", benchShape(rnn.GRU, 1024)},
}

// rate reports items a second of CPU time, which a busy machine disturbs less
// than it does the clock.
func rate(b *testing.B, unit string, items int, op func(i int)) {
	b.ReportAllocs()
	start := cputime.Used()
	for i := 0; b.Loop(); i++ {
		op(i)
	}
	b.ReportMetric(float64(b.N*items)/(cputime.Used()-start).Seconds(), unit)
}

func BenchmarkStep(b *testing.B) {
	for _, m := range benchModels {
		for _, batch := range []int{1, 256} {
			b.Run(fmt.Sprintf("%s/batch=%d", m.name, batch), func(b *testing.B) {
				def := rnntest.Random(1, m.shape)
				stepper, states := mustNew(b, def).NewStepper(), slices.Repeat(def.Start(), batch)
				ids := anyIDs(1, def.Inputs, 64, batch)
				rate(b, "steps/s", batch, func(i int) { stepper.Step(states, states, ids[i%64]) })
			})
		}
	}
}

func BenchmarkTrace(b *testing.B) {
	const length = 50
	for _, m := range benchModels[:8] {
		b.Run(m.name, func(b *testing.B) {
			def := rnntest.Random(1, m.shape)
			stepper, states := mustNew(b, def).NewStepper(), make([]float32, length*def.StateSize())
			start, ids := def.Start(), anyIDs(1, def.Inputs, 1, length)[0]
			rate(b, "steps/s", length, func(int) { stepper.Trace(states, start, ids) })
		})
	}
}

func BenchmarkScores(b *testing.B) {
	const batch = 256
	for _, m := range benchModels[:6] {
		b.Run(m.name, func(b *testing.B) {
			def := rnntest.Random(1, m.shape)
			stepper, states := mustNew(b, def).NewStepper(), slices.Repeat(def.Start(), batch)
			scores := make([]float32, batch*def.Outputs())
			rate(b, "words/s", batch, func(int) { stepper.Scores(scores, states) })
		})
	}
}

func BenchmarkNew(b *testing.B) {
	for _, m := range benchModels[6:9] {
		b.Run(m.name, func(b *testing.B) {
			def := rnntest.Random(1, m.shape)
			rate(b, "networks/s", 1, func(int) { mustNew(b, def) })
		})
	}
}
