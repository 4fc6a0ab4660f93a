package weights

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

// Bounds on a model, far above any that a person builds.
const (
	maxTensors   = 1024
	maxNameBytes = 1024
)

const exportONNX = "export the model with torch.onnx.export, which records how its layers connect"

// Kind is what a module does.
type Kind int

// The kinds. A file of bare weights leaves them all Unknown.
const (
	Unknown Kind = iota
	Embedding
	Recurrent
	Linear
	LayerNorm
	BatchNorm1d
	// Function is an elementwise activation.
	Function
	// Output is a softmax or a log-softmax.
	Output
)

// Module is what a file says of one module, beyond its tensors.
type Module struct {
	Name string
	Kind Kind
	// Sequence, if not zero, numbers the nn.Sequential that runs this module.
	Sequence int
	// Activation is a Function's, or a Recurrent module's.
	Activation rnn.Activation
	Link       rnn.Link
	// Width and Epsilon are a norm's.
	Width   int
	Epsilon float64
	// MaxNorm, if positive, caps the length of an embedding's rows.
	MaxNorm float64
}

// module is a Module with its tensors, which are removed as they find a place.
type module struct {
	Module
	tensors map[string]Tensor
	// rank is the position in the file.
	rank    int
	in, out int
	// declared says that the file gave the Kind, and no guess did.
	declared bool
	// stem and numbers are the name's text and its numbers.
	stem    string
	numbers []int
}

var (
	recurrentName = regexp.MustCompile(`^weight_x?hh(_l\d+)?(_reverse)?$`)
	attentionName = regexp.MustCompile(`(?i)attn|attention|transformer|pool|(^|[._])(bwd|backward|reverse|att)([._\d]|$)`)
	embeddingName = regexp.MustCompile(`(?i)emb|lookup|wte|(^|\.)(encoder|tok|tokens?|lut|vocab)$`)
	lossName      = regexp.MustCompile(`(^|\.)(criterion|loss|loss_(fn|fct|func|function))\.(pos_)?weight$`)
)

// IsRecurrent reports whether a tensor's name is that of recurrent weights.
func IsRecurrent(name string) bool {
	_, leaf := split(name)
	return recurrentName.MatchString(leaf)
}

func split(name string) (parent, leaf string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:]
}

// group sorts the file's tensors into modules, and sets start states aside.
func (b *builder) group() error {
	if len(b.file.Tensors)+len(b.file.Modules) > maxTensors {
		return fmt.Errorf("it has over %d tensors and modules: %w", maxTensors, source.ErrNotRecurrent)
	}
	byName := map[string]*module{}
	add := func(m Module) {
		stem, numbers := numbering(m.Name)
		byName[m.Name] = &module{
			Module: m, tensors: map[string]Tensor{}, rank: len(b.modules),
			declared: m.Kind != Unknown, stem: stem, numbers: numbers,
		}
		b.modules = append(b.modules, byName[m.Name])
	}
	for _, m := range b.file.Modules {
		add(m)
	}
	seen := map[string]bool{}
	for _, t := range b.file.Tensors {
		parent, leaf := split(t.Name)
		switch {
		case seen[t.Name]:
			return fmt.Errorf("two tensors are named %q; save the model again", t.Name)
		case len(t.Name) > maxNameBytes:
			return fmt.Errorf("a tensor's name is over %d bytes long; the file is damaged", maxNameBytes)
		case leaf == "num_batches_tracked" || leaf == "n_averaged":
			// Counters that PyTorch keeps for training.
		case lossName.MatchString(t.Name):
			b.notice("%q is taken to belong to the training loss, and was left out", t.Name)
		case strings.HasSuffix(leaf, "_reverse"):
			return fmt.Errorf("%q makes the model bidirectional: %w", t.Name, source.ErrNotRecurrent)
		case t.Type == 0:
			return fmt.Errorf("%q is not a dense tensor of 16-, 32- or 64-bit floats; save the weights before quantising them, or %s", t.Name, exportONNX)
		case slices.Contains(t.Shape, 0):
			return fmt.Errorf("%q is empty; save the model after it is built and trained", t.Name)
		case IsStart(t.Name):
			b.starts = append(b.starts, t)
		default:
			if byName[parent] == nil {
				add(Module{Name: parent})
			}
			byName[parent].tensors[leaf] = t
		}
		seen[t.Name] = true
	}
	return nil
}

// classify gives each module its Kind and widths. An embedding still looks
// like a linear layer here.
func (b *builder) classify() error {
	for _, m := range b.modules {
		if m.Kind == Unknown {
			m.Kind = m.kindByShape()
		}
	}
	if len(b.ofKind(Recurrent)) == 0 {
		return fmt.Errorf("no tensor is named like the weights of nn.RNN, nn.GRU, nn.LSTM or their cells (weight_hh_l0, weight_hh), so the weights alone show a model that is %w", source.ErrNotRecurrent)
	}
	for _, m := range b.modules {
		if attentionName.MatchString(distinctName(m, b.modules)) {
			return fmt.Errorf("the name %q suggests attention, pooling or a backward pass (if it is none of those, %s): %w", m.Name, exportONNX, source.ErrNotRecurrent)
		}
		if err := m.measure(); err != nil {
			return err
		}
	}
	return b.dropAliases()
}

// distinctName is m's name without the wrappers that hold every module.
func distinctName(m *module, all []*module) string {
	for parent, _ := split(m.Name); parent != ""; parent, _ = split(parent) {
		if !slices.ContainsFunc(all, func(o *module) bool { return !strings.HasPrefix(o.Name, parent+".") }) {
			return m.Name[len(parent)+1:]
		}
	}
	return m.Name
}

func (m *module) has(leaf string) bool {
	_, ok := m.tensors[leaf]
	return ok
}

func (m *module) kindByShape() Kind {
	switch dimensions := len(m.tensors["weight"].Shape); {
	case m.has("weight_hh") || m.has("weight_hh_l0") || m.has("weight_xhh_l0"):
		return Recurrent
	case m.has("running_mean"):
		return BatchNorm1d
	case dimensions == 2:
		return Linear
	case dimensions == 1 && m.has("bias"):
		// Without a bias it could as well be an RMSNorm or a PReLU.
		return LayerNorm
	default:
		return Unknown
	}
}

func (m *module) measure() error {
	weight, mean := m.tensors["weight"].Shape, m.tensors["running_mean"].Shape
	switch {
	case m.Kind == Recurrent:
		return m.measureRecurrent()
	case (m.Kind == Linear || m.Kind == Embedding) && len(weight) == 2:
		m.out, m.in = weight[0], weight[1]
	case m.Kind == BatchNorm1d && len(mean) == 1:
		m.out, m.in = mean[0], mean[0]
	case m.Kind == LayerNorm && len(weight) == 1:
		m.out, m.in = weight[0], weight[0]
	case m.Kind == LayerNorm && m.Width > 0:
		m.out, m.in = m.Width, m.Width
	case m.Kind != Function && m.Kind != Output:
		return unexplained(m)
	}
	return nil
}

// dropAliases removes second names for one module. A module that could feed
// itself may really run twice, and the weights do not say.
func (b *builder) dropAliases() error {
	first := map[string]*module{}
	var kept []*module
	for _, m := range b.modules {
		var identity string
		for _, t := range m.sorted() {
			identity += t.Identity
		}
		switch original := first[identity]; {
		case original == nil || identity == "" || len(m.tensors) < 2:
			first[identity], kept = m, append(kept, m)
		case m.in == m.out || m.Sequence != 0:
			return fmt.Errorf("%q and %q are one module, and the file does not say how often it runs; %s", original.Name, m.Name, exportONNX)
		}
	}
	b.modules = kept
	return nil
}

func (m *module) sorted() []Tensor {
	var tensors []Tensor
	for _, t := range m.tensors {
		tensors = append(tensors, t)
	}
	slices.SortFunc(tensors, func(a, b Tensor) int { return strings.Compare(a.Name, b.Name) })
	return tensors
}

func unexplained(m *module) error {
	what := fmt.Sprintf("the module %q", m.Name)
	if tensors := m.sorted(); len(tensors) > 0 {
		what = fmt.Sprintf("the tensor %q %v", tensors[0].Name, tensors[0].Shape)
	}
	return noPlace(what)
}

func noPlace(what string) error {
	return fmt.Errorf("%s has no place in a chain of embedding, recurrent layers and head; %s. As far as this file shows, it is %w", what, exportONNX, source.ErrNotRecurrent)
}
