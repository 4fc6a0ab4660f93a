package rnn_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/rnntest"
)

// anyNetwork draws from everything that Validate accepts. It depends on the
// seed alone, so that its outputs can be frozen.
func anyNetwork(seed uint64) rnn.Definition {
	rng := rand.New(rand.NewPCG(seed, 1))
	coin := func() bool { return rng.IntN(2) == 0 }
	size := func() int { return 1 + rng.IntN([]int{4, 20, 40}[rng.IntN(3)]) }
	def := rnn.Definition{Inputs: 1 + rng.IntN(5)}
	width := def.Inputs
	if coin() {
		width = size()
		def.Embedding = rnn.Matrix{Rows: def.Inputs, Cols: width, Data: uniform(rng, def.Inputs*width, 1)}
	}
	if rng.IntN(4) == 0 {
		def.Masked = []int32{rng.Int32N(int32(def.Inputs))}
	}
	for range 1 + rng.IntN(3) {
		l := anyLayer(rng, width, size())
		def.Layers, width = append(def.Layers, l), l.Units
	}
	if coin() {
		width = 0
		for range 1 + rng.IntN(3) {
			offset := rng.IntN(def.StateSize())
			span := rnn.Span{Offset: offset, Size: 1 + rng.IntN(def.StateSize()-offset)}
			def.Reads, width = append(def.Reads, span), width+span.Size
		}
	}
	for range rng.IntN(5) {
		s := rnn.Stage{Kind: rnn.StageKind(1 + rng.IntN(3))}
		switch s.Kind {
		case rnn.Dense:
			rows := size()
			s.Weights = rnn.Matrix{Rows: rows, Cols: width, Data: uniform(rng, rows*width, 2/math.Sqrt(float64(width)))}
			s.Bias, width = maybe(rng, uniform(rng, rows, 1)), rows
		case rnn.Activate:
			s.Activation = rnn.Activation{Func: rnn.Tanh + rnn.Func(rng.IntN(int(rnn.SiLU))), Alpha: 0.3, Beta: 0.4}
		case rnn.LayerNorm:
			s.Epsilon, s.Scale, s.Bias = 0.01, maybe(rng, uniform(rng, width, 1)), maybe(rng, uniform(rng, width, 1))
		}
		def.Head = append(def.Head, s)
	}
	return def
}

func anyLayer(rng *rand.Rand, inputs, units int) rnn.Layer {
	cell := rnn.Elman + rnn.Cell(rng.IntN(4))
	l := rnntest.Random(rng.Uint64(), rnntest.Shape{Cell: cell, Inputs: inputs, Units: []int{units}, Outputs: 1}).Layers[0]
	l.Activation.Func = []rnn.Func{rnn.Tanh, rnn.Sigmoid, rnn.ReLU}[rng.IntN(3)]
	l.BiasW, l.BiasR, l.StartH = maybe(rng, l.BiasW), maybe(rng, l.BiasR), maybe(rng, l.StartH)
	l.ResetBefore = rng.IntN(2) == 0
	if rng.IntN(3) == 0 {
		l.Gate = rnn.Activation{Func: rnn.HardSigmoid, Alpha: 0.4, Beta: 0.5}
	}
	if cell == rnn.LSTM {
		l.StartC = maybe(rng, uniform(rng, units, 1))
	}
	if cell == rnn.SecondOrder && rng.IntN(2) == 0 {
		l.W = rnn.Matrix{Rows: units, Cols: inputs, Data: uniform(rng, units*inputs, 0.5)}
	}
	return l
}

func uniform(rng *rand.Rand, n int, limit float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(float64(rng.IntN(2001)-1000) / 1000 * limit)
	}
	return values
}

func maybe(rng *rand.Rand, values []float32) []float32 {
	if rng.IntN(4) == 0 {
		return nil
	}
	return values
}

// anyIDs returns ids[t][i], the symbol of word i at time t.
func anyIDs(seed uint64, inputs, length, words int) [][]int32 {
	rng := rand.New(rand.NewPCG(seed, 2))
	ids := make([][]int32, length)
	for t := range ids {
		for range words {
			ids[t] = append(ids[t], rng.Int32N(int32(inputs)))
		}
	}
	return ids
}

// run steps words from, from+1, ..., to-1 as one batch, in place or not, and
// returns their states and scores.
func run(net *rnn.Network, ids [][]int32, from, to int, inPlace bool) (states, scores []float32) {
	stepper := net.NewStepper()
	states = slices.Clip(slices.Repeat(net.Definition().Start(), to-from))
	for _, column := range ids {
		next := states
		if !inPlace {
			next = make([]float32, len(states))
		}
		stepper.Step(next, states, column[from:to])
		states = next
	}
	scores = make([]float32, (to-from)*net.Definition().Outputs())
	stepper.Scores(scores, states)
	return states, scores
}

func mustNew(tb testing.TB, def rnn.Definition) *rnn.Network {
	tb.Helper()
	net, err := rnn.New(def)
	if err != nil {
		tb.Fatal(err)
	}
	return net
}

func bitsOf(values ...[]float32) []uint32 {
	var bits []uint32
	for _, v := range slices.Concat(values...) {
		bits = append(bits, math.Float32bits(v))
	}
	return bits
}
