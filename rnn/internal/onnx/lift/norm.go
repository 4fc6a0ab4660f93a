package lift

import (
	"math"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/expr"
)

// normalised is scale*numerator/sqrt(spread).
type normalised struct {
	numerator, spread expr.Value
	scale             float64
}

func (r *headReader) isNormalised(v expr.Value) bool { _, ok := r.normalised(v); return ok }

func (r *headReader) normalised(v expr.Value) (normalised, bool) {
	n := r.Node(v)
	if root := r.Node(n.B); n.Op == expr.Div && root.Op == expr.Sqrt {
		return normalised{n.A, root.A, 1}, true
	}
	if !n.IsProduct() {
		return normalised{}, false
	}
	for _, pair := range [][2]expr.Value{{n.A, n.B}, {n.B, n.A}} {
		x, scale, offset := r.Strip(pair[1])
		switch inverse := r.Node(x); {
		case offset != 0:
		case inverse.Op == expr.Pow && inverse.B == expr.Number(-0.5):
			return normalised{pair[0], inverse.A, scale}, true
		case inverse.Op == expr.Pow && inverse.B == expr.Int(-1) && r.Node(inverse.A).Op == expr.Sqrt:
			return normalised{pair[0], r.Node(inverse.A).A, scale}, true
		case inverse.Op == expr.Div && inverse.A == expr.One && r.Node(inverse.B).Op == expr.Sqrt:
			return normalised{pair[0], r.Node(inverse.B).A, scale}, true
		}
	}
	return normalised{}, false
}

const notANorm = "divides by a spread, but is not a layer norm"

// readNorm reads atoms that are linear in a vector x, over x's spread. The
// forms may use them only in ways that a shift of all of x leaves alone.
func (r *headReader) readNorm(atoms []expr.Atom, forms []*expr.Form) stage {
	first, _ := r.normalised(atoms[0].Value)
	s, centred, mean := r.readSpread(first.spread)
	index := map[expr.Value]int{}
	for i, x := range s.inputs {
		index[x] = i
	}
	e := &expr.Expansion{Pool: r.Pool, Stop: func(v expr.Value, _ bool) bool { _, ok := index[v]; return ok }}
	linear := func(v expr.Value, scale float64) (terms []term, total float64) {
		f := e.Expand(v)
		for slot, weight := range f.Weights {
			i, ok := index[e.Atoms[slot].Value]
			if !ok || f.Constant() != 0 {
				r.refuse(v, notANorm)
			}
			if weight != 0 {
				terms, total = append(terms, term{i, float64(scale * weight)}), total+float64(scale*weight)
			}
		}
		return terms, total
	}
	terms, total := linear(mean, 1)
	for _, t := range terms {
		if !near(t.weight*float64(len(s.inputs)), 1) || !near(total, 1) {
			r.refuse(mean, notANorm)
		}
	}
	shifts := make([]float64, len(atoms))
	for slot, atom := range atoms {
		part, ok := r.normalised(atom.Value)
		if !ok || part.spread != first.spread || len(terms) == 0 {
			r.refuse(atom.Value, skipsLayer)
		}
		var c combination
		if i, ok := centred[part.numerator]; ok {
			c.terms = []term{{i, part.scale}}
		} else {
			c.terms, shifts[slot] = linear(part.numerator, part.scale)
		}
		s.atoms = append(s.atoms, c)
	}
	for _, f := range forms {
		shift := 0.0
		for slot, weight := range f.Weights {
			shift += float64(weight * shifts[slot])
		}
		if math.Abs(shift) > 1e-6 {
			r.refuse(atoms[0].Value, notANorm)
		}
	}
	return s
}

// readSpread matches epsilon plus the mean of the squares of x - mean.
func (r *headReader) readSpread(spread expr.Value) (s stage, centred map[expr.Value]int, mean expr.Value) {
	e := &expr.Expansion{Pool: r.Pool}
	f := e.Expand(spread)
	s.Stage, centred = rnn.Stage{Kind: rnn.LayerNorm, Epsilon: float32(f.Constant())}, map[expr.Value]int{}
	for i, atom := range e.Atoms {
		square := r.Node(atom.Value)
		difference := r.Node(square.A)
		if i == 0 {
			mean = difference.B
		}
		isSquare := square.Op == expr.Mul && square.A == square.B || square.Op == expr.Pow && square.B == expr.Int(2)
		if !isSquare || difference.Op != expr.Sub || difference.B != mean || !near(f.Weight(i)*float64(len(e.Atoms)), 1) {
			r.refuse(spread, notANorm)
		}
		centred[square.A], s.inputs = i, append(s.inputs, difference.A)
	}
	return s, centred, mean
}
