package keras

import (
	"cmp"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/weights"
)

func (c config) hasBias() bool { return !c.UseBias.given || c.UseBias.on }

func (f *flow) embedding(l *layer, in value) (value, error) {
	if in.kind != ids {
		return in, l.refuse("is not fed the model's input ids")
	}
	rows, cols, v := l.Config.InputDim, l.Config.OutputDim, f.variables(l)
	out := value{kind: table, width: cols}
	out.Inputs, out.Embedding = rows, rnn.Matrix{Rows: rows, Cols: cols, Data: v.next(rows, cols)}
	if l.Config.MaskZero.on {
		out.skips = []int32{0}
	}
	return out, v.done()
}

// stepwise runs a layer that treats each step alike and alone.
func (f *flow) stepwise(outer *layer, in value) (value, error) {
	l := outer
	if l.Class == "TimeDistributed" && l.Config.Layer != nil && in.rank() == 3 {
		if l = l.Config.Layer; l.Module.custom || l.Config.unreadable != nil {
			return in, outer.refuse("wraps a custom layer")
		}
	}
	operation := !l.Config.Trainable.given && slices.Contains(stepwiseOperations, l.Class)
	if l.Class == "Identity" && (f.keras2 || operation) && len(in.skips) > 0 {
		return in, l.refuse("does not pass its mask on")
	}
	if operation {
		in.skips = nil // only layers carry a mask
	}
	switch {
	case slices.Contains(inert, l.Class), l.Class == "Flatten" && in.kind == final:
		return in, nil
	case in.kind == ids || in.kind == mask:
		return in, l.refuse("is not a layer that rnncheck runs on ids")
	case in.Link != rnn.LinkLogits:
		return in, l.refuse("follows a softmax")
	}
	v := f.variables(outer)
	stages, link, err := f.stages(l, in, v)
	if err = cmp.Or(err, v.done()); err != nil {
		return in, err
	}
	if link != rnn.LinkLogits && in.kind == table {
		return in, l.refuse("takes a softmax before the recurrence")
	}
	in.Link = link
	for _, s := range stages {
		if in, err = in.then(l, s); err != nil {
			return in, err
		}
	}
	return in, nil
}

// stepwiseOperations are the classes of Keras 3's operations that stepwise runs.
// Some share their name with a layer.
var stepwiseOperations = []string{"Identity", "ReLU", "Relu", "Sigmoid", "Silu", "Softmax", "Tanh"}

// inert lists the layers that act only in training.
var inert = []string{
	"InputLayer", "Identity", "ActivityRegularization",
	"Dropout", "SpatialDropout1D", "AlphaDropout", "GaussianDropout", "GaussianNoise",
}

// then applies a stage: to the head or, before the recurrence, to the table.
func (v value) then(l *layer, s rnn.Stage) (out value, err error) {
	if s.Kind == rnn.Dense {
		v.width = s.Weights.Rows
	}
	switch {
	case v.kind != table:
		v.Head = append(slices.Clip(v.Head), s)
	case v.Embedding.Data != nil:
		v.Embedding, err = weights.Fold(v.Embedding, s)
	case s.Kind == rnn.Dense:
		v.Embedding = weights.Transpose(s.Weights)
		for i := range v.Embedding.Rows {
			for j, b := range s.Bias {
				v.Embedding.Row(i)[j] += b
			}
		}
	default:
		err = l.refuse("acts on one-hot input")
	}
	return v, err
}

func (f *flow) stages(l *layer, in value, v *variables) ([]rnn.Stage, rnn.Link, error) {
	c, n := l.Config, in.width
	var stages []rnn.Stage
	switch l.Class {
	case "LayerNormalization", "BatchNormalization":
		if !l.lastAxis(in.rank()) || c.RMSScaling.on {
			return nil, 0, l.refuse("does not normalise the last axis in the plain way")
		}
		s := rnn.Stage{Kind: rnn.LayerNorm, Epsilon: float32(c.Epsilon)}
		s.Scale, s.Bias = v.optional(c.Scale.on, n), v.optional(c.Center.on, n)
		if l.Class == "BatchNormalization" {
			if mean, variance := v.next(n), v.next(n); v.err == nil {
				s, v.err = weights.BatchNorm(s.Scale, s.Bias, mean, variance, c.Epsilon)
			}
		}
		return []rnn.Stage{s}, 0, nil
	case "Dense":
		stages = []rnn.Stage{{Kind: rnn.Dense, Weights: v.kernel(n, c.Units), Bias: v.optional(c.hasBias(), c.Units)}}
	case "Softmax":
		if !l.lastAxis(in.rank()) || len(in.skips) > 0 {
			return nil, 0, l.refuse("is masked, or not over the last axis")
		}
	}
	fn, err := f.layerFunction(l)
	if fn.Func != 0 {
		stages = append(stages, rnn.Stage{Kind: rnn.Activate, Activation: fn.Activation})
	}
	return stages, fn.link, err
}
