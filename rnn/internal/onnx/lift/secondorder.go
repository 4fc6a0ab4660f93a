package lift

import (
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/expr"
)

// readSecondOrder reads sums that multiply the input by the previous h.
func (r *layerReader) readSecondOrder() {
	r.Cell = rnn.SecondOrder
	overLayer := slices.ContainsFunc(r.e.Atoms, func(a expr.Atom) bool {
		now, _, ok := r.acrossSteps(a.Value)
		return ok && !r.Node(now).PerSymbol()
	})
	if overLayer {
		r.readBilinear()
	} else {
		r.readBySymbol()
	}
}

// readBySymbol reads a first layer as one affine map for each id, which covers
// every way of looking up or mixing its matrices. Its input is then one-hot.
func (r *layerReader) readBySymbol() {
	n, e := r.Units, r.expansion(r.e.Step)
	r.W, r.R = r.matrix(n, r.ids), r.matrix(r.ids*n, n)
	var forms []*expr.Form
	for id := range r.ids {
		e.Fix(id)
		for _, u := range r.units {
			forms = append(forms, e.Expand(u.sums[0]))
		}
	}
	columns := r.columns(e.Atoms)
	if r.x != nil {
		r.refuse(r.x[0], notACell)
	}
	for row, f := range forms {
		r.W.Row(row % n)[row/n] = float32(f.Constant())
		r.fillState(r.R.Row(row), f, columns)
	}
	// A constant that no id changes is a bias.
	var bias []float32
	for j := range n {
		if row := r.W.Row(j); slices.Min(row) == slices.Max(row) {
			bias = append(bias, row[0])
		}
	}
	if len(bias) == n {
		r.W, r.BiasW = rnn.Matrix{}, bias
	}
}

// readBilinear reads a layer whose input is the layer below.
func (r *layerReader) readBilinear() {
	e := r.expansion(r.e.Step)
	// Each atom is a form of the input times a form of the state, or only the first.
	factors := make([][2]*expr.Form, len(r.e.Atoms))
	for slot, atom := range r.e.Atoms {
		if now, before, ok := r.acrossSteps(atom.Value); ok {
			factors[slot] = [2]*expr.Form{e.Expand(now), e.Expand(before)}
		} else {
			factors[slot][0] = e.Expand(atom.Value)
		}
	}
	columns, n := r.columns(e.Atoms), r.Units
	r.W, r.R, r.BiasW = r.matrix(n, len(r.x)), r.matrix(len(r.x)*n, n), make([]float32, n)
	state := make([]float32, n)
	for j, f := range r.inputs {
		r.BiasW[j] = float32(f.Constant())
	}
	for slot, pair := range factors {
		clear(state)
		constant := 1.0
		if pair[1] != nil {
			r.fillState(state, pair[1], columns)
			constant = pair[1].Constant()
		}
		if pair[0].Constant() != 0 {
			r.refuse(r.h[0], notACell)
		}
		for k, weight := range pair[0].Weights {
			if weight != 0 {
				r.addBilinear(slot, columns[k], weight, state, constant)
			}
		}
	}
}

// addBilinear adds an atom's term weight*x*(state·h + constant) to each unit.
func (r *layerReader) addBilinear(slot int, x column, weight float64, state []float32, constant float64) {
	if x.role != fromInput {
		r.refuse(r.h[0], notACell)
	}
	r.Budget.SpendProducts(1, r.Units)
	for j, f := range r.inputs {
		scale := float64(weight * f.Weight(slot))
		if scale == 0 {
			continue
		}
		r.Budget.SpendProducts(1, r.Units)
		r.W.Row(j)[x.index] += float32(scale * constant)
		row := r.R.Row(x.index*r.Units + j)
		for i, w := range state {
			row[i] += float32(scale * float64(w))
		}
	}
}
