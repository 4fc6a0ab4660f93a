package lift

import (
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/expr"
	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

type head struct {
	reads  []rnn.Span
	stages []rnn.Stage
	link   rnn.Link
}

// headReader peels stages off the scores until it reaches the state.
type headReader struct {
	lifter
	// parts are the layers' h and c in the state's order, and part indexes them.
	parts [][]expr.Value
	part  map[expr.Value]int
}

func (l lifter) readHead(outputs []expr.Value, layers []*layer) head {
	r := &headReader{lifter: l, part: map[expr.Value]int{}}
	for _, layer := range layers {
		for _, part := range [][]expr.Value{layer.h, layer.c} {
			for _, v := range part {
				r.part[v] = len(r.parts)
			}
			r.parts = append(r.parts, part)
		}
	}
	var h head
	values, link := r.unlink(outputs)
	for h.reads == nil {
		if len(h.stages) > 2*source.MaxDepth {
			r.refuse(outputs[0], "ends a head of too many layers")
		}
		e := &expr.Expansion{Pool: l.Pool, Stop: func(v expr.Value, _ bool) bool { return r.isState(v) }}
		var forms []*expr.Form
		for _, v := range values {
			forms = append(forms, e.Expand(v))
		}
		if len(e.Atoms) == 0 {
			r.refuse(outputs[0], "does not depend on the word")
		}
		var below stage
		switch first := e.Atoms[0].Value; {
		case r.isState(first):
			below, h.reads = r.readState(e.Atoms)
		case r.isNormalised(first):
			below = r.readNorm(e.Atoms, forms)
		default:
			below = r.readActivation(e.Atoms)
		}
		h.stages = append(h.stages, r.dense(forms, below)...)
		if values = below.inputs; h.reads == nil {
			h.stages = append(h.stages, below.Stage)
		}
	}
	slices.Reverse(h.stages)
	h.link = link
	return h
}

func (r *headReader) isState(v expr.Value) bool { _, ok := r.part[v]; return ok }

// stage is what makes the atoms of the dense layer above it.
type stage struct {
	rnn.Stage
	inputs []expr.Value
	// atoms gives each atom as a combination of the stage's outputs.
	atoms []combination
}

type combination struct {
	terms  []term
	offset float64
}

type term struct {
	index  int
	weight float64
}

// dense returns the layer that makes the forms from a stage's outputs, or
// nothing if they are those outputs.
func (r *headReader) dense(forms []*expr.Form, below stage) []rnn.Stage {
	s := rnn.Stage{Kind: rnn.Dense, Weights: r.matrix(len(forms), len(below.inputs)), Bias: make([]float32, len(forms))}
	identity, row := len(forms) == len(below.inputs), make([]float64, len(below.inputs))
	for i, f := range forms {
		clear(row)
		bias := f.Constant()
		for slot, weight := range f.Weights {
			if weight == 0 {
				continue
			}
			r.Budget.SpendProducts(1, len(below.atoms[slot].terms))
			bias += float64(weight * below.atoms[slot].offset)
			for _, t := range below.atoms[slot].terms {
				row[t.index] += float64(weight * t.weight)
			}
		}
		copy(s.Weights.Row(i), narrow(row))
		s.Bias[i] = float32(bias)
		for k, w := range s.Weights.Row(i) {
			identity = identity && bias == 0 && (w == 0 && k != i || w == 1 && k == i)
		}
	}
	if identity {
		return nil
	}
	return []rnn.Stage{s}
}

func (r *headReader) readState(atoms []expr.Atom) (s stage, reads []rnn.Span) {
	used := make([]bool, len(r.parts))
	for _, atom := range atoms {
		if !r.isState(atom.Value) {
			r.refuse(atom.Value, skipsLayer)
		}
		used[r.part[atom.Value]] = true
	}
	offset, index := 0, map[expr.Value]int{}
	for i, part := range r.parts {
		if used[i] {
			reads = append(reads, rnn.Span{Offset: offset, Size: len(part)})
			for _, v := range part {
				index[v], s.inputs = len(s.inputs), append(s.inputs, v)
			}
		}
		offset += len(part)
	}
	for _, atom := range atoms {
		s.atoms = append(s.atoms, combination{terms: []term{{index[atom.Value], 1}}})
	}
	return s, reads
}

const skipsLayer = "is in a head that is not a plain chain of layers"

// unlink takes a final sigmoid or softmax off the outputs.
func (r *headReader) unlink(outputs []expr.Value) ([]expr.Value, rnn.Link) {
	under := func(op expr.Op) []expr.Value {
		var operands []expr.Value
		for _, v := range outputs {
			if r.Node(v).Op != op || r.isState(v) {
				return nil
			}
			operands = append(operands, r.Node(v).A)
		}
		return operands
	}
	if scores := under(expr.Sigmoid); scores != nil {
		return scores, rnn.LinkSigmoid
	}
	for _, form := range []struct {
		values []expr.Value
		op     expr.Op
		link   rnn.Link
	}{
		{outputs, expr.Softmax, rnn.LinkSoftmax}, {under(expr.Exp), expr.LogSoftmax, rnn.LinkSoftmax},
		{outputs, expr.LogSoftmax, rnn.LinkLogSoftmax}, {under(expr.Log), expr.Softmax, rnn.LinkLogSoftmax},
	} {
		if form.values == nil || r.Node(form.values[0]).Op != form.op {
			continue
		}
		n := r.Node(form.values[0])
		scores, whole := r.Blocks[n.Block].Vector, true
		for i, v := range form.values {
			whole = whole && v == form.values[0]+expr.Value(i)
		}
		switch {
		case whole && n.Index == 0 && len(scores) == len(outputs):
			return scores, form.link
		case len(outputs) == 1 && len(scores) == 2 && form.link == rnn.LinkSoftmax:
			return []expr.Value{r.Apply(expr.Sub, scores[n.Index], scores[1-n.Index])}, rnn.LinkSigmoid
		}
	}
	return outputs, rnn.LinkLogits
}
