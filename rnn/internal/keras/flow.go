package keras

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/source"
	"github.com/rnncheck/rnncheck/rnn/internal/weights"
)

// kind is what flows along an edge of the model.
type kind int

const (
	// ids is the input: an id at each step.
	ids kind = iota
	// table is a vector at each step that depends on that step's id alone.
	table
	// sequence is a function of the state at each step.
	sequence
	// final is a function of the state after the last step.
	final
	// mask is a truth value at each step, false for the ids in Masked.
	mask
)

// value is an edge's content, as the network that computes it. Values share
// slices, so they are copied before they grow.
type value struct {
	kind kind
	rnn.Definition
	width int
	// skips lists the ids that this edge's mask marks. Masked is what the
	// recurrent layers so far have skipped.
	skips []int32
}

func (v value) rank() int {
	if v.kind == final {
		return 2
	}
	return 3
}

// definition turns the model's output into the network.
func (v value) definition() (rnn.Definition, error) {
	if v.kind != sequence && v.kind != final {
		return rnn.Definition{}, fmt.Errorf("it has no SimpleRNN, GRU or LSTM layer, so it is %w", source.ErrNotRecurrent)
	}
	def := v.Definition
	if n := len(def.Head) - 1; n >= 0 && def.Link == rnn.LinkLogits && def.Head[n].Activation.Func == rnn.Sigmoid {
		def.Head, def.Link = def.Head[:n], rnn.LinkSigmoid
	}
	return def, nil
}

// flow follows the data through a model.
type flow struct {
	store   *store
	keras2  bool
	layers  int
	notices []string
}

func (f *flow) notice(texts ...string) {
	for _, text := range texts {
		if !slices.Contains(f.notices, text) {
			f.notices = append(f.notices, text)
		}
	}
}

func isModel(l *layer) bool {
	return l.Class == "Sequential" || l.Class == "Functional" || l.Class == "Model"
}

// model runs a model on in, which is nil for the outermost.
func (f *flow) model(m *layer, in *value) (value, error) {
	switch f.layers += len(m.Config.Layers); {
	case !isModel(m) || m.Module.custom:
		return value{}, fmt.Errorf("it is the subclass %q, whose call method the file does not hold, so as far as the file shows it is %w", m.Class, source.ErrNotRecurrent)
	case m.Config.unreadable != nil:
		return value{}, badConfig(m.Config.unreadable)
	case len(m.Config.Layers) == 0 || f.layers > maxLayers || slices.Contains(m.Config.Layers, nil):
		return value{}, badConfig(fmt.Errorf("a model needs 1 to %d layers", maxLayers))
	}
	counts := map[string]int{}
	for _, l := range m.Config.Layers {
		l.parent, l.ordinal = m, counts[l.Class]
		counts[l.Class]++
	}
	if counts["InputLayer"] > 1 {
		return value{}, fmt.Errorf("it has %d inputs, where rnncheck feeds one, so it is %w", counts["InputLayer"], source.ErrNotRecurrent)
	}
	if in == nil {
		in = new(f.input(m))
	}
	if m.Class != "Sequential" {
		return f.functional(m, *in)
	}
	v := *in
	for _, l := range m.Config.Layers {
		outputs, err := f.apply(l, []value{v}, call{})
		if err != nil {
			return v, err
		}
		v = outputs[0]
	}
	return v, nil
}

// input reads the shape that the first layer declares.
func (f *flow) input(m *layer) value {
	first := m.Config.Layers[0].Config
	shape := slices.Concat(first.BatchShape, first.BatchInputShape)
	if len(shape) > 1 && shape[1] != nil {
		f.notice(fmt.Sprintf("the model was built for exactly %d steps; if its input is padded to that, give --pad-to %[1]d with --pad-id and --pad-side", *shape[1]))
	}
	if len(shape) != 3 || shape[2] == nil {
		return value{kind: ids}
	}
	f.notice(fmt.Sprintf("the model takes a vector of %d at each step, and is fed its ids one-hot", *shape[2]))
	return oneHot(*shape[2])
}

func oneHot(size int) value {
	return value{kind: table, Definition: rnn.Definition{Inputs: size}, width: size}
}

// functional runs the layers in the file's order, in which each follows its inputs.
func (f *flow) functional(m *layer, in value) (value, error) {
	edges := map[port]value{}
	for _, l := range m.Config.Layers {
		outputs := []value{in}
		if l.Class != "InputLayer" {
			var err error
			if outputs, err = f.node(l, edges); err != nil {
				return value{}, err
			}
		}
		for i, v := range outputs {
			edges[port{l.Name, i}] = v
		}
	}
	var result call
	if result.add(m.Config.Outputs); len(result.inputs) != 1 {
		return value{}, fmt.Errorf("it has %d outputs; save a model with only the one to audit. As it is, it is %w", len(result.inputs), source.ErrNotRecurrent)
	}
	out, ok := edges[result.inputs[0]]
	if !ok {
		return out, badConfig(errNode)
	}
	return out, nil
}

func (f *flow) node(l *layer, edges map[port]value) ([]value, error) {
	if len(l.Nodes) != 1 {
		return nil, l.refuse("is used %d times", len(l.Nodes))
	}
	c, err := parseCall(l.Nodes[0])
	if err != nil {
		return nil, err
	}
	var inputs []value
	for _, p := range c.inputs {
		v, ok := edges[p]
		if !ok || len(inputs) > maxLayers {
			return nil, badConfig(errNode)
		}
		inputs = append(inputs, v)
	}
	if c.mask != nil {
		m := edges[*c.mask]
		if m.kind != mask {
			return nil, l.refuse("is given a mask that is not a test of the ids")
		}
		inputs[0].skips = m.skips
	}
	return f.apply(l, inputs, c)
}

// apply runs one layer.
func (f *flow) apply(l *layer, inputs []value, c call) ([]value, error) {
	if err := f.admit(l, inputs, c); err != nil {
		return nil, err
	}
	in := inputs[0]
	var out value
	var err error
	switch l.Class {
	case "Sequential", "Functional", "Model":
		out, err = f.model(l, &in)
	case "SimpleRNN", "GRU", "LSTM", "RNN":
		return f.recurrent(l, in)
	case "Embedding":
		out, err = f.embedding(l, in)
	case "Concatenate":
		out, err = concatenate(l, inputs)
	case "GetItem", "SlicingOpLambda":
		out, err = lastStep(l, in, c)
	case "Masking", "NotEqual", "Any":
		out, err = masking(l, in, c)
	case "CategoryEncoding":
		if out = oneHot(l.Config.NumTokens); in.kind != ids || l.Config.OutputMode != "one_hot" {
			err = l.refuse("does not encode each id one-hot")
		}
	case "OneHot":
		if out = oneHot(l.Config.NumClasses); in.kind != ids || !l.lastAxis(3) {
			err = l.refuse("does not encode each id one-hot")
		}
	default:
		out, err = f.stepwise(l, in)
	}
	return []value{out}, err
}

// operations are the classes whose other arguments apply reads.
var operations = []string{"GetItem", "SlicingOpLambda", "NotEqual"}

// admit makes the checks that every layer needs.
func (f *flow) admit(l *layer, inputs []value, c call) error {
	operation := slices.Contains(operations, l.Class)
	switch {
	case l.Module.custom:
		return l.refuse("is a custom layer, whose code the file does not hold")
	case l.Class == "Bidirectional":
		return l.refuse("also reads the word backwards")
	case strings.Contains(l.Class, "Pooling") || strings.Contains(l.Class, "Attention"):
		return l.refuse("mixes the steps of a word")
	case l.Class == "TextVectorization" || strings.HasSuffix(l.Class, "Lookup"):
		return l.refuse("makes ids inside the model (save the layers after it, and give their vocabulary with --vocab)")
	case len(inputs) > 1 && l.Class != "Concatenate":
		return l.refuse("takes %d inputs", len(inputs))
	case !operation && len(c.keywords) > 0:
		return l.refuse("is called with %q", slices.Sorted(maps.Keys(c.keywords)))
	case !operation && len(c.constants) > 0:
		return l.refuse("is called with a constant")
	case l.Config.unreadable != nil:
		return l.refuse("has settings that rnncheck cannot read (%v)", l.Config.unreadable)
	case l.Class == "InputLayer":
		return nil
	}
	switch l.Config.DType {
	case "float16", "bfloat16", "mixed_float16", "mixed_bfloat16":
		f.notice(weights.Float16.PrecisionNotice()...)
	case "", "float32", "float64", "int32", "int64":
	default:
		return l.refuse("has the dtype policy %q", l.Config.DType)
	}
	return nil
}
