package torch

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/pickle"
	"github.com/rnncheck/rnncheck/rnn/internal/source"
	"github.com/rnncheck/rnncheck/rnn/internal/weights"
)

var (
	// inert classes do nothing to a trained model's answer.
	inert = regexp.MustCompile(`Dropout|Loss$|^Identity$|^ModuleList$|^ModuleDict$|^Sequential$`)
	// A class of the user's that is told how to pool does not read the last step.
	poolingWord = regexp.MustCompile(`^(?i:mean|avg|average|max|sum|attn|attention)(_?pool(ing)?)?$`)
)

var functions = map[string]rnn.Activation{
	"Tanh": {Func: rnn.Tanh}, "Sigmoid": {Func: rnn.Sigmoid}, "ReLU": {Func: rnn.ReLU}, "SiLU": {Func: rnn.SiLU},
	"GELU": {Func: rnn.GELU}, "LeakyReLU": {Func: rnn.LeakyReLU}, "ELU": {Func: rnn.ELU},
	"Hardsigmoid": {Func: rnn.HardSigmoid, Alpha: 1.0 / 6, Beta: 0.5},
}

// instance is a pickled nn.Module.
type instance struct {
	name       string
	class      pickle.Global
	attributes *pickle.Object
}

func (in instance) builtin() bool { return strings.HasPrefix(in.class.Module, "torch.") }

func (in instance) entries(attribute string) []pickle.Item {
	return pickle.AsObject(in.attributes.Get(attribute)).Entries()
}

func (in instance) number(attribute string) float64 {
	switch v := in.attributes.Get(attribute).(type) {
	case int64:
		return float64(v)
	case float64:
		return v
	default:
		return 0
	}
}

func (in instance) refuse(why string) error {
	return fmt.Errorf("the module %q (%q) %s; export the model with torch.onnx.export. As far as this file shows, it is %w",
		in.name, in.class.Name, why, source.ErrNotRecurrent)
}

// module adds a module and its descendants to p. sequence numbers the
// nn.Sequential that runs it, or is zero.
func (w *walker) module(p *part, name string, o *pickle.Object, sequence, depth int) error {
	in := instance{name, o.Class, pickle.AsObject(o.State)}
	if err := w.step(tensorSteps+8*len(in.attributes.Entries()), name, depth); err != nil {
		return err
	}
	children := in.entries("_modules")
	if strings.HasPrefix(in.class.Module, "torchmetrics.") || len(children) == 0 && inert.MatchString(in.class.Name) {
		return nil
	}
	before := len(p.Tensors)
	if err := w.ownTensors(p, in, depth); err != nil {
		return err
	}
	p.refusal = cmp.Or(p.refusal, in.checkForward())
	if len(children) == 0 {
		m, err := in.describe(len(p.Tensors) > before)
		m.Name, m.Sequence = name, sequence
		p.refusal = cmp.Or(p.refusal, err)
		if m.Kind != weights.Unknown {
			p.Modules = append(p.Modules, m)
		}
		return nil
	}
	switch {
	case in.builtin() && in.class.Name == "Sequential" && sequence == 0:
		w.sequences++
		sequence = w.sequences
	case in.builtin() && in.class.Name == "Sequential":
	case sequence != 0:
		p.refusal = cmp.Or(p.refusal, in.refuse("is a block whose forward method the file does not hold"))
	}
	for _, child := range children {
		if o := pickle.AsObject(child.Value); o != nil {
			if err := w.module(p, join(name, keyName(child.Key)), o, sequence, depth+1); err != nil {
				return err
			}
		}
	}
	return w.step(len(children), name, depth)
}

// ownTensors adds parameters, buffers and the plain tensor attributes that a
// state dict would leave out.
func (w *walker) ownTensors(p *part, in instance, depth int) error {
	for _, items := range [][]pickle.Item{in.entries("_parameters"), in.entries("_buffers"), in.attributes.Entries()} {
		for _, item := range items {
			if err := w.step(1, in.name, depth); err != nil {
				return err
			}
			if !in.builtin() && w.hidesWeights(item) {
				p.refusal = cmp.Or(p.refusal, in.refuse(fmt.Sprintf("keeps tensors or modules in the plain container %q (if that is only a cached state, save the state dict)", keyName(item.Key))))
			}
			if !isTensor(item.Value) || item.Key == "_example_input_array" {
				continue
			}
			t, _ := w.store.tensor(join(in.name, keyName(item.Key)), item.Value)
			p.Tensors, w.steps = append(p.Tensors, t), w.steps+tensorSteps
		}
	}
	return nil
}

// hidesWeights reports whether a public attribute is a list, tuple or dict
// that holds a module, or a tensor that is more than a number.
func (w *walker) hidesWeights(attribute pickle.Item) bool {
	container := pickle.AsObject(attribute.Value)
	if container == nil || strings.HasPrefix(keyName(attribute.Key), "_") {
		return false
	}
	w.steps += 8 * (len(container.Elements) + len(container.Items))
	weighty := func(v pickle.Value) bool {
		if t, ok := w.store.tensor("", v); ok {
			return len(t.Shape) > 0
		}
		o := pickle.AsObject(v)
		return o != nil && strings.HasPrefix(o.Class.Module, "torch.nn.") && !inert.MatchString(o.Class.Name)
	}
	return slices.ContainsFunc(container.Elements, weighty) ||
		slices.ContainsFunc(container.Items, func(item pickle.Item) bool { return weighty(item.Value) })
}

// checkForward looks for signs that forward is more than the chain of layers.
func (in instance) checkForward() error {
	if len(in.entries("_forward_hooks"))+len(in.entries("_forward_pre_hooks")) > 0 {
		return in.refuse("has a forward hook, which can change its answer")
	}
	for _, item := range in.attributes.Entries() {
		if text, ok := item.Value.(string); ok && !in.builtin() && poolingWord.MatchString(text) {
			return in.refuse(fmt.Sprintf("has %q set to %q, which suggests that it pools over time", keyName(item.Key), text))
		}
	}
	return nil
}

// describe reads a module that has no children.
func (in instance) describe(hasTensors bool) (m weights.Module, err error) {
	switch class := in.class.Name; {
	case !in.builtin() && hasTensors, class == "ParameterList", class == "ParameterDict":
		// Its tensors' names must explain it, as in a state dict.
	case !in.builtin():
		err = in.refuse("is a class whose forward method the file does not hold")
	case class == "Linear":
		m.Kind = weights.Linear
	case class == "Embedding":
		m.Kind, m.MaxNorm = weights.Embedding, in.number("max_norm")
		if m.MaxNorm != 0 && in.number("norm_type") != 2 {
			err = in.refuse("caps a norm other than the Euclidean")
		}
	case class == "RNN" || class == "RNNCell":
		m.Kind, m.Activation.Func = weights.Recurrent, rnn.Tanh
		if in.attributes.Get("mode") == "RNN_RELU" || class == "RNNCell" && in.attributes.Get("nonlinearity") == "relu" {
			m.Activation.Func = rnn.ReLU
		}
	case class == "GRU" || class == "GRUCell" || class == "LSTM" || class == "LSTMCell":
		m.Kind = weights.Recurrent
	case class == "BatchNorm1d":
		m.Kind, m.Epsilon = weights.BatchNorm1d, in.number("eps")
	case class == "LayerNorm":
		m.Kind, m.Epsilon = weights.LayerNorm, in.number("eps")
		if shape, ok := sizes(pickle.Elements(in.attributes.Get("normalized_shape"))); ok && len(shape) == 1 {
			m.Width = shape[0]
		}
	default:
		return in.describeFunction()
	}
	return m, err
}

func (in instance) describeFunction() (weights.Module, error) {
	if in.class.Name == "Softmax" || in.class.Name == "LogSoftmax" {
		m := weights.Module{Kind: weights.Output, Link: rnn.LinkSoftmax}
		if in.class.Name == "LogSoftmax" {
			m.Link = rnn.LinkLogSoftmax
		}
		if in.attributes.Get("dim") == int64(0) {
			return m, in.refuse("normalises along dimension 0, which is usually the batch")
		}
		return m, nil
	}
	activation, ok := functions[in.class.Name]
	switch {
	case !ok:
		return weights.Module{}, in.refuse("is not a layer that rnncheck runs")
	case activation.Func == rnn.LeakyReLU:
		activation.Alpha = float32(in.number("negative_slope"))
	case activation.Func == rnn.ELU:
		activation.Alpha = float32(in.number("alpha"))
	case activation.Func == rnn.GELU && in.attributes.Get("approximate") == "tanh":
		activation.Func = rnn.GELUTanh
	}
	return weights.Module{Kind: weights.Function, Activation: activation}, nil
}
