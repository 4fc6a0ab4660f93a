// Package rnntest builds networks for tests and benchmarks.
package rnntest

import (
	"math"
	"math/rand/v2"

	"github.com/rnncheck/rnncheck/rnn"
)

// Shape is the architecture of a random network.
type Shape struct {
	Cell   rnn.Cell
	Inputs int
	// Embedding is the embedding's width; zero means one-hot input.
	Embedding int
	// Units has an entry for each layer.
	Units   []int
	Outputs int
	// Gain scales the weights; zero means 1.
	Gain float64
}

// Random returns a network with seeded uniform weights and a linear head.
func Random(seed uint64, shape Shape) rnn.Definition {
	rng := rand.New(rand.NewPCG(seed, 0))
	if shape.Gain == 0 {
		shape.Gain = 1
	}
	matrix := func(rows, cols int) rnn.Matrix {
		m := rnn.Matrix{Rows: rows, Cols: cols, Data: make([]float32, rows*cols)}
		for i := range m.Data {
			m.Data[i] = float32((rng.Float64() - 0.5) * 2 * shape.Gain / math.Sqrt(float64(cols)))
		}
		return m
	}
	def, width := rnn.Definition{Inputs: shape.Inputs}, shape.Inputs
	if shape.Embedding > 0 {
		def.Embedding, width = matrix(shape.Inputs, shape.Embedding), shape.Embedding
	}
	for _, units := range shape.Units {
		rows := shape.Cell.Gates() * units
		l := rnn.Layer{
			Cell: shape.Cell, Units: units,
			BiasW: matrix(1, rows).Data, BiasR: matrix(1, rows).Data, StartH: matrix(1, units).Data,
			Gate: rnn.Activation{Func: rnn.Sigmoid}, Activation: rnn.Activation{Func: rnn.Tanh},
		}
		if shape.Cell == rnn.SecondOrder {
			l.R, l.Activation.Func = matrix(width*units, units), rnn.Sigmoid
		} else {
			l.W, l.R = matrix(rows, width), matrix(rows, units)
		}
		def.Layers, width = append(def.Layers, l), units
	}
	def.Head = []rnn.Stage{{Kind: rnn.Dense, Weights: matrix(shape.Outputs, width), Bias: matrix(1, shape.Outputs).Data}}
	return def
}

// Automaton returns an Elman network that runs a DFA exactly, at any length.
// State q goes to next[q][id], the start is state 0, and the network's one
// logit is positive where accept is true.
func Automaton(next [][]int, accept []bool) rnn.Definition {
	// Unit (q, id) is on when state q has just read id; the last unit is on
	// only at the start.
	ids := len(next[0])
	units := len(next)*ids + 1
	l := rnn.Layer{
		Cell: rnn.Elman, Units: units, Activation: rnn.Activation{Func: rnn.Sigmoid},
		W:     rnn.Matrix{Rows: units, Cols: ids, Data: make([]float32, units*ids)},
		R:     rnn.Matrix{Rows: units, Cols: units, Data: make([]float32, units*units)},
		BiasW: make([]float32, units), StartH: make([]float32, units),
	}
	head := rnn.Matrix{Rows: 1, Cols: units, Data: make([]float32, units)}
	const gain = 24
	l.StartH[units-1] = 1
	for u := range units {
		l.BiasW[u] = -1.5 * gain
		state := 0
		if u < units-1 {
			state = next[u/ids][u%ids]
			l.W.Row(u)[u%ids] = gain
		}
		for id := range ids {
			l.R.Row(state*ids + id)[u] = gain
		}
		head.Data[u] = -4
		if accept[state] {
			head.Data[u] = 4
		}
	}
	return rnn.Definition{Inputs: ids, Layers: []rnn.Layer{l}, Head: []rnn.Stage{{Kind: rnn.Dense, Weights: head}}}
}
