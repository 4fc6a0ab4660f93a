package rnn_test

import (
	"math"
	"strings"
	"testing"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/rnntest"
)

func TestNewNamesWhatIsWrong(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	type def = rnn.Definition
	for want, spoil := range map[string]func(d *def){
		"no input ids":                 func(d *def) { d.Inputs = 0 },
		"no recurrent layer":           func(d *def) { d.Layers = nil },
		"masked id 2":                  func(d *def) { d.Masked = []int32{2} },
		"the embedding: 2x3":           func(d *def) { d.Inputs = 3 },
		"the cell must be":             func(d *def) { d.Layers[0].Cell = 0 },
		"layer 2 (GRU): it has no":     func(d *def) { d.Layers[1].Units = 0 },
		"the activation is gelu":       func(d *def) { d.Layers[0].Activation.Func = rnn.GELU },
		"the gates use tanh":           func(d *def) { d.Layers[0].Gate.Func = rnn.Tanh },
		"only an LSTM":                 func(d *def) { d.Layers[0].StartC = make([]float32, 4) },
		"the input weights: 0x0":       func(d *def) { d.Layers[1].W = rnn.Matrix{} },
		"12x4 with 47 values":          func(d *def) { d.Layers[0].R.Data = d.Layers[0].R.Data[1:] },
		"weights: value 7 is NaN":      func(d *def) { d.Layers[1].R.Data[7] = nan },
		"input bias: value 0 is +Inf":  func(d *def) { d.Layers[0].BiasW[0] = inf },
		"the recurrent bias: 0 values": func(d *def) { d.Layers[0].BiasR = []float32{} },
		"the start state: 1 values":    func(d *def) { d.Layers[0].StartH = []float32{0} },
		"the gate's parameters":        func(d *def) { d.Layers[0].Gate.Beta = nan },
		"outside a state of 9":         func(d *def) { d.Reads = []rnn.Span{{Offset: 5, Size: 5}} },
		"where 1x2 is needed":          func(d *def) { d.Reads = []rnn.Span{{Size: 2}} },
		"head stage 2: it is not":      func(d *def) { d.Head = append(d.Head, rnn.Stage{Kind: rnn.Activate}) },
		"head stage 1: it is not":      func(d *def) { d.Head[0] = rnn.Stage{Kind: rnn.LayerNorm, Epsilon: -1} },
		"the scale: 1 values":          func(d *def) { d.Head[0] = rnn.Stage{Kind: rnn.LayerNorm, Scale: []float32{1}} },
		"link is unknown":              func(d *def) { d.Link = -1 },
		"softmax of one score":         func(d *def) { d.Link = rnn.LinkSoftmax },
	} {
		d := rnntest.Random(1, rnntest.Shape{Cell: rnn.GRU, Inputs: 2, Embedding: 3, Units: []int{4, 5}, Outputs: 1})
		spoil(&d)
		if _, err := rnn.New(d); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q in it", err, want)
		}
	}
}
