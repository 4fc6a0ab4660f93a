package bounds

import (
	"math"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
)

// linear is a matrix and a bias, packed with the sizes of its weights.
type linear struct {
	weights, sizes *kernel.Weights
	bias           []float64
	// used says which columns have a weight. The others may be unbounded.
	used []bool
	// theirs and ours are the relative errors of the runtime's sums and of our own.
	theirs, ours float64
}

// newLinear packs a matrix whose sums the runtime may take as part of a
// longer one, of the given number of terms.
func newLinear(isa kernel.ISA, m rnn.Matrix, bias []float32, terms int) *linear {
	l := &linear{bias: make([]float64, m.Rows), used: make([]bool, m.Cols), theirs: sumError(terms), ours: sumError(m.Cols)}
	for i, b := range bias {
		l.bias[i] = float64(b)
	}
	rows, sizes := make([][]float32, m.Rows), make([][]float32, m.Rows)
	for i := range rows {
		rows[i], sizes[i] = m.Row(i), make([]float32, m.Cols)
		for j, w := range rows[i] {
			sizes[i][j], l.used[j] = max(w, -w), l.used[j] || w != 0
		}
	}
	l.weights, l.sizes = isa.Pack(rows, nil), isa.Pack(sizes, nil)
	return l
}

// The rows of Stepper.in and Stepper.out.
const (
	rowCentre = iota
	rowMiddle
	rowSlack
	rowReach
	vectorRows
)

// apply returns l times x, plus the bias. It fails the step unless the result
// is bounded, since a runtime could then overflow.
func (s *Stepper) apply(l *linear, x form) form {
	for j := range x.values {
		if x.values[j].scale != 1 {
			x = s.assign(s.temporary(len(x.values)), x)
			break
		}
	}
	n := len(x.values)
	centre, middle := s.in.Row(rowCentre, n), s.in.Row(rowMiddle, n)
	slack, reach := s.in.Row(rowSlack, n), s.in.Row(rowReach, n)
	for j := range x.values {
		v := &x.values[j]
		if !l.used[j] {
			centre[j], middle[j], slack[j], reach[j] = 0, 0, 0, 0
			continue
		}
		size := v.size()
		centre[j], middle[j] = float32(v.centre), float32(v.middle())
		slack[j] = float32(v.slack + float64(l.ours*v.mass()) + float64(l.theirs*size) + tiny)
		reach[j] = float32(v.reach() + float64((l.ours+l.theirs)*size) + tiny)
	}
	n = len(l.bias)
	out := s.temporary(n)
	l.weights.Product(s.out, s.in, 2)
	l.sizes.Product(s.out.Below(rowSlack), s.in.Below(rowSlack), 2)
	if s.rows > 0 {
		l.weights.Product(out.gens, x.gens, s.rows)
	}
	centre, middle = s.out.Row(rowCentre, n), s.out.Row(rowMiddle, n)
	slack, reach = s.out.Row(rowSlack, n), s.out.Row(rowReach, n)
	up := 1 + l.ours
	for j, bias := range l.bias {
		extra, mid := float64(l.theirs*math.Abs(bias))+tiny, float64(middle[j])+bias
		box := interval{mid, mid}.widen(float64(float64(reach[j])*up) + extra)
		// The reach includes a share of every term's size, so no partial sum overflows either.
		s.failed = s.failed || !box.bounded()
		out.values[j] = value{interval: box, centre: float64(centre[j]) + bias, scale: 1, slack: float64(float64(slack[j])*up) + extra}
	}
	mix(out.gens, out.gens, out.gens, s.rows, s.ones[:n], s.zeros[:n], s.sums[:n])
	s.finish(out, s.sums)
	return out
}
