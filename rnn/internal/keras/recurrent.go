package keras

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/source"
	"github.com/rnncheck/rnncheck/rnn/internal/weights"
)

var cells = map[string]rnn.Cell{"SimpleRNN": rnn.Elman, "GRU": rnn.GRU, "LSTM": rnn.LSTM}

// recurrent returns a recurrent layer's output and then, if asked, its states.
func (f *flow) recurrent(l *layer, in value) ([]value, error) {
	if err := checkRecurrent(l, in); err != nil {
		return nil, err
	}
	added, err := f.cell(l, in.width)
	if err != nil {
		return nil, err
	}
	// What stands between two recurrent layers must fold into the second.
	for _, s := range slices.Backward(in.Head) {
		if s.Kind != rnn.Dense || in.Link != rnn.LinkLogits {
			return nil, l.refuse("is fed by a nonlinear layer that follows another recurrent layer")
		}
		if added.W, added.BiasW, err = weights.Absorb(added.W, added.BiasW, s); err != nil {
			return nil, err
		}
	}
	h := value{kind: final, Definition: in.Definition, width: added.Units}
	h.Layers, h.Head, h.Masked = append(slices.Clip(in.Layers), added), nil, in.skips
	outputs := []value{h}
	if l.Config.ReturnSequences.on {
		outputs[0].kind, outputs[0].skips = sequence, in.skips
	}
	if l.Config.ReturnState.on {
		outputs = append(outputs, h)
	}
	if l.Config.ReturnState.on && added.Cell == rnn.LSTM {
		c := h
		c.Reads = []rnn.Span{{Offset: h.StateSize() - added.Units, Size: added.Units}}
		outputs = append(outputs, c)
	}
	return outputs, nil
}

func checkRecurrent(l *layer, in value) error {
	switch c := l.Config; {
	case c.GoBackwards.on:
		return l.refuse("reads the word backwards (go_backwards)")
	case c.Stateful.on:
		return l.refuse("carries its state from one word to the next (stateful)")
	case c.TimeMajor.on:
		return l.refuse("takes time as its first axis (time_major)")
	case in.kind != table && in.kind != sequence:
		return l.refuse("is not fed an embedding, one-hot vectors or another recurrent layer's sequence")
	case in.kind == table && in.Embedding.Data == nil && in.width == 1:
		return l.refuse("is fed one number at each step, not a symbol's id or one-hot vector")
	case in.kind == sequence && !slices.Equal(in.skips, in.Masked):
		return l.refuse("is masked differently from the recurrent layer before it")
	case c.ZeroOutputForMask.on && len(in.skips) > 0:
		return l.refuse("answers zero at masked steps (zero_output_for_mask)")
	}
	return nil
}

func (f *flow) cell(l *layer, inputs int) (rnn.Layer, error) {
	class, c := l.Class, l.Config
	if inner := c.Cell; class == "RNN" && inner != nil && !inner.Module.custom && inner.Config.unreadable == nil {
		class, c = strings.TrimSuffix(inner.Class, "Cell"), inner.Config
	}
	out := rnn.Layer{Cell: cells[class], Units: c.Units, ResetBefore: class == "GRU" && !c.ResetAfter.on}
	if out.Cell == 0 || c.Units < 1 || c.Units > source.MaxTensorValues {
		return out, l.refuse("has a cell other than one SimpleRNNCell, GRUCell or LSTMCell")
	}
	activation, err := f.function(l, c.Activation)
	if err == nil && !slices.Contains([]rnn.Func{rnn.Tanh, rnn.ReLU, rnn.Sigmoid}, activation.Func) {
		err = l.refuse("has an activation other than tanh, relu or sigmoid")
	}
	out.Activation = activation.Activation
	if out.Cell != rnn.Elman && err == nil {
		var gate function
		if gate, err = f.function(l, c.RecurrentActivation); err == nil && gate.Func != rnn.Sigmoid && gate.Func != rnn.HardSigmoid {
			err = l.refuse("has gates other than sigmoid or hard_sigmoid")
		}
		out.Gate = gate.Activation
	}
	v, rows := f.variables(l), out.Cell.Gates()*c.Units
	out.W, out.R = v.kernel(inputs, rows), v.kernel(c.Units, rows)
	if out.Cell != rnn.GRU || out.ResetBefore {
		out.BiasW = v.optional(c.hasBias(), rows)
	} else if both := v.optional(c.hasBias(), 2, rows); both != nil {
		out.BiasW, out.BiasR = both[:rows], both[rows:]
	}
	if out.Cell == rnn.GRU {
		for _, blocks := range [][]float32{out.W.Data, out.R.Data, out.BiasW, out.BiasR} {
			resetFirst(blocks)
		}
	}
	return out, cmp.Or(err, v.done())
}

// resetFirst reorders a GRU's blocks from Keras's z, r, n to r, z, n.
func resetFirst(blocks []float32) {
	n := len(blocks) / 3
	for i := range n {
		blocks[i], blocks[n+i] = blocks[n+i], blocks[i]
	}
}
