// Package onnx reads a recurrent classifier from an ONNX file.
package onnx

import (
	"fmt"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/graph"
	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

// Read reads a chain of an embedding, recurrent operators and a linear head.
func Read(path string) (*source.Model, error) {
	m, err := graph.Load(path)
	if err != nil {
		return nil, err
	}
	stored := map[string]*graph.Tensor{}
	for _, t := range m.Graph.Initializers {
		stored[t.Name] = t
	}
	var d rnn.Definition
	for _, n := range m.Graph.Nodes {
		in := func(i int) *graph.Tensor { return stored[n.Inputs[i]] }
		switch n.Op {
		case "Gather":
			if t := in(0); t != nil && len(t.Dims) == 2 {
				d.Inputs, d.Embedding = t.Dims[0], blocks(t.Data, t.Dims[1], 0)
			}
		case "RNN", "GRU", "LSTM":
			order := map[string][]int{"RNN": {0}, "GRU": {1, 0, 2}, "LSTM": {0, 2, 3, 1}}[n.Op]
			l := rnn.Layer{Cell: map[string]rnn.Cell{"RNN": rnn.Elman, "GRU": rnn.GRU, "LSTM": rnn.LSTM}[n.Op], Units: in(2).Dims[2], ResetBefore: n.Op == "GRU"}
			l.Gate.Func, l.Activation.Func = rnn.Sigmoid, rnn.Tanh
			l.W, l.R = blocks(in(1).Data, in(1).Dims[2], order...), blocks(in(2).Data, l.Units, order...)
			if b := in(3); b != nil {
				l.BiasW, l.BiasR = blocks(b.Data[:len(b.Data)/2], 1, order...).Data, blocks(b.Data[len(b.Data)/2:], 1, order...).Data
			}
			for i, start := range []*[]float32{&l.StartH, &l.StartC} {
				if len(n.Inputs) > 5+i && in(5+i) != nil {
					*start = blocks(in(5+i).Data, 1, 0).Data
				}
			}
			for _, a := range n.Attributes {
				if a.Name == "linear_before_reset" {
					l.ResetBefore = a.Numbers[0] == 0
				} else if a.Name == "activations" && a.Strings[0] == "Relu" {
					l.Activation.Func = rnn.ReLU
				}
			}
			d.Layers = append(d.Layers, l)
		case "Expand":
			stored[n.Outputs[0]] = in(0)
		case "Gemm":
			d.Head = append(d.Head, rnn.Stage{Kind: rnn.Dense, Weights: blocks(in(1).Data, in(1).Dims[1], 0), Bias: blocks(in(2).Data, 1, 0).Data})
		case "Constant", "Shape", "Unsqueeze", "Squeeze", "Concat", "ConstantOfShape", "Transpose", "Slice":
		default:
			return nil, fmt.Errorf("%v: %w", n, source.ErrNotRecurrent)
		}
	}
	return &source.Model{Definition: d, Notices: []string{"the graph's data flow was not checked"}}, d.Validate()
}

func blocks(data []float64, cols int, order ...int) rnn.Matrix {
	m, size := rnn.Matrix{Rows: len(data) / cols, Cols: cols}, len(data)/len(order)
	for _, k := range order {
		for _, x := range data[k*size : (k+1)*size] {
			m.Data = append(m.Data, float32(x))
		}
	}
	return m
}
