// Package onnx reads a recurrent classifier from an ONNX file.
//
// It matches no pattern of nodes and reads no tensor's name. Package machine
// runs the graph on a word of unknown ids, which leaves the expressions that it
// computes; package lift finds the cells and the head in those; and this
// package finds how to feed the graph, and checks that what was lifted holds at
// other lengths.
package onnx

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/expr"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/graph"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/machine"
	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

// One run's budget, in the units of [expr.Budget], grows with the file.
const (
	baseUnits   = 8 << 20
	weightUnits = 48
	nodeUnits   = 512
)

// Read reads the model at path, with its external data.
func Read(path string) (*source.Model, error) {
	file, err := graph.Load(path)
	if err != nil {
		return nil, err
	}
	return read(file)
}

func read(file *graph.Model) (*source.Model, error) {
	if err := checkWeights(file); err != nil {
		return nil, err
	}
	model, err := search(file)
	if errors.Is(err, machine.ErrMisfit) || errors.Is(err, expr.ErrTooCostly) {
		err = fmt.Errorf("%w; if the file runs in ONNX Runtime, audit it as a black box (docs/black-box.md)", err)
	}
	if err != nil {
		return nil, err
	}
	model.Sidecars = file.Sidecars
	model.Notices = append(model.Notices, oddities(file, model.Definition)...)
	if name, ok := file.Metadata[source.LinkKey]; ok && model.Definition.Link == rnn.LinkLogits {
		links := []rnn.Link{rnn.LinkLogits, rnn.LinkProbability, rnn.LinkScore}
		i := slices.IndexFunc(links, func(l rnn.Link) bool { return l.String() == name })
		if i < 0 {
			return nil, fmt.Errorf("the metadata %q is %.40q, and not one of %v; mend or remove it", source.LinkKey, name, links)
		}
		model.Definition.Link, model.LinkStated = links[i], true
	}
	if text, ok := file.Metadata[source.SymbolsKey]; ok {
		if json.Unmarshal([]byte(text), &model.Symbols) != nil || len(model.Symbols) != model.Definition.Inputs {
			return nil, fmt.Errorf("the metadata %q is not a JSON list of %d strings, one for each id; mend or remove it", source.SymbolsKey, model.Definition.Inputs)
		}
	}
	return model, nil
}

// checkWeights refuses NaN, and infinities outside a mask or a bound, which
// hold nothing else but zeros.
func checkWeights(file *graph.Model) error {
	for _, t := range file.Tensors {
		i := slices.IndexFunc(t.Data, func(x float64) bool { return math.IsNaN(x - x) })
		if i >= 0 && len(t.Dims) > 0 && slices.ContainsFunc(t.Data, func(x float64) bool { return x != 0 && !math.IsInf(x, 0) }) {
			return fmt.Errorf("tensor %.120q: value %d is %v; training probably diverged, so export an earlier checkpoint", t.Name, i, t.Data[i])
		}
	}
	return nil
}

// search tries each way of feeding the graph. At most one can lift, since fed
// along any other axis the graph never joins two symbols.
func search(file *graph.Model) (*source.Model, error) {
	wirings, err := wire(file.Graph)
	if err != nil {
		return nil, err
	}
	units := baseUnits + nodeUnits*int64(file.Nodes)
	for _, t := range file.Tensors {
		units += weightUnits * int64(len(t.Data))
	}
	budget, m := expr.NewBudget(units), machine.New(file)
	var best error
	for _, w := range wirings {
		paddings := []int{expr.NoPadding}
		for i := 0; i < len(paddings); i++ {
			a := &attempt{wiring: w, file: file, machine: m, budget: budget, padding: paddings[i]}
			var model *source.Model
			if err = expr.Try(func() { model = a.read() }); err == nil {
				if m.Uses16Bits() {
					model.Notices = append(model.Notices, "the graph uses 16-bit floats and rnncheck computes in float32; a runtime that computes in 16 bits rounds more")
				}
				return model, nil
			}
			if best == nil || insight(err) > insight(best) {
				best = err
			}
			if i == 0 {
				paddings = append(paddings, a.paddingSuspects()...)
			}
		}
	}
	return nil, best
}

// insight ranks errors by how surely they describe the model, and not a wrong
// way of feeding it.
func insight(err error) int {
	switch {
	case errors.Is(err, errUnjoined):
		return 0
	case errors.Is(err, machine.ErrMisfit), errors.Is(err, expr.ErrTooCostly):
		return 1
	case errors.As(err, new(lateError)):
		return 3
	default:
		return 2
	}
}

func oddities(file *graph.Model, def rnn.Definition) []string {
	var notices []string
	hasOperator := slices.ContainsFunc(file.Graph.Nodes, func(n *graph.Node) bool { return n.Op == "GRU" })
	if file.Producer == "pytorch" && hasOperator && slices.ContainsFunc(def.Layers, func(l rnn.Layer) bool { return l.ResetBefore }) {
		notices = append(notices, "a GRU has linear_before_reset=0, which PyTorch's GRU never computes and some of its exporters write by mistake; "+
			"rnncheck follows the file, so compare it with your model (--expect)")
	}
	if file.Stores(graph.Float64) {
		notices = append(notices, "the weights are float64 and were rounded to float32")
	}
	return notices
}
