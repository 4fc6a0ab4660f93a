package bounds

import (
	"math"
	"slices"
)

// Region is the points x for which these lie between Lo and Hi, in this order:
// x itself and, if the frame has directions, Vx and a rest, x - U'b, for some b. If
// the frame has no duals, b is bounded in place of Vx. The rest is zero for a
// coordinate that the frame does not touch. An end may be infinite.
//
// A step's errors are one to a unit, so they are smallest as a box. The free
// choice of b keeps them so, where a rotation would inflate them.
type Region struct{ Lo, Hi []float32 }

// Contains reports whether all of inner is within r. They have the same frame.
func (r Region) Contains(inner Region) bool {
	hi, innerLo, innerHi := r.Hi[:len(r.Lo)], inner.Lo[:len(r.Lo)], inner.Hi[:len(r.Lo)]
	for i, lo := range r.Lo {
		if !(lo <= innerLo[i] && innerHi[i] <= hi[i]) {
			return false
		}
	}
	return true
}

func (r Region) side(i int) interval { return interval{float64(r.Lo[i]), float64(r.Hi[i])} }

// Enclose sets dst, which has room for the frame's bounds, to hold a set.
func (s *Stepper) Enclose(dst Region, f *Frame, set *Set) {
	s.begin(set.rows)
	put := func(i int, a interval) {
		if s.failed {
			a = interval{-inf, inf}
		}
		dst.Lo[i], dst.Hi[i] = below(a.lo), above(a.hi)
	}
	n := s.net.size
	whole := set.slice(0, n)
	for j := range whole.values {
		put(j, whole.values[j].interval)
	}
	if f.project == nil {
		return
	}
	// b measures the set less its slack, which then adds to the rest only once.
	core := form{s.values(n), set.gens}
	for j, v := range whole.values {
		if v.slack < huge {
			v.slack, v.interval = 0, interval{v.centre, v.centre}.widen(v.radius+float64(fine*v.mass()))
		}
		core.values[j] = v
	}
	b := s.apply(f.project, core)
	for k := range b.values {
		var slack float64
		for j := 0; j < n && f.oblique; j++ {
			slack += times(math.Abs(float64(f.duals.Row(k)[j])), whole.values[j].slack)
		}
		put(n+k, b.values[k].widen(float64(slack*(1+loose))).rounded())
	}
	spanned := s.apply(f.back, b)
	for j := range spanned.values {
		s.terms[j] = term{a: 1, b: -1, interval: interval{-inf, inf}}
	}
	rest := s.combine(spanned, whole, spanned)
	for j, used := range f.used {
		if !used {
			rest.values[j].interval = interval{}
		}
		put(n+len(b.values)+j, rest.values[j].interval)
	}
}

// Open sets dst to hold a region, and reports whether that may have any point.
func (s *Stepper) Open(dst *Set, f *Frame, r Region) bool {
	n := s.net
	dst.reserve(n.size, n.width, f.directions.Rows+2*n.size)
	s.begin(0)
	for j := range n.size {
		dst.values[j] = within(r.side(j))
	}
	if f.project != nil {
		s.turn(dst, f, r)
	}
	for j := range n.size {
		if dst.values[j].lo > dst.values[j].hi {
			return false
		}
	}
	s.assign(dst.slice(0, n.size), dst.slice(0, n.size))
	for i := range n.layers {
		if l := &n.layers[i]; l.output != l.offset {
			s.restoreOutput(dst, l)
		}
	}
	dst.rows = s.rows
	return true
}

// restoreOutput finds an LSTM's output from its coordinates. A gate with no bound
// stands for any gate, or for the start value, which no gate may explain.
func (s *Stepper) restoreOutput(set *Set, l *layer) {
	s.promote(set, l.offset+l.Units, l.Units)
	gate, cell := set.slice(l.offset, l.Units), set.slice(l.offset+l.Units, l.Units)
	squashed := s.activate(l.Activation, cell)
	h := s.product(gate, squashed)
	for j := range h.values {
		if !gate.values[j].bounded() {
			a := interval{0, 1}.widen(GateError).product(squashed.values[j].interval).rounded()
			if l.StartH != nil {
				a = a.with(float64(l.StartH[j]))
			}
			h.values[j] = within(a)
		}
	}
	s.assign(set.slice(l.output, l.Units), h)
}

// turn gives the coordinates that a frame touches their forms, if the region is
// bounded.
func (s *Stepper) turn(set *Set, f *Frame, r Region) {
	n, rank, rows := s.net.size, f.directions.Rows, f.directions.Rows
	for i := n; i < f.Bounds(); i++ {
		if !r.side(i).bounded() {
			return
		}
	}
	for _, used := range f.used {
		if used {
			rows++
		}
	}
	s.rows = rows
	along, rest, row := s.constant(rank, interval{}), s.constant(n, interval{}), 0
	free := func(x form, j int, a interval) {
		radius := above(a.reach())
		x.values[j] = value{interval: a, centre: a.middle(), scale: 1, radius: float64(radius)}
		x.gens.Row(row, j+1)[j], row = radius, row+1
	}
	for k := range rank {
		free(along, k, r.side(n+k))
	}
	for j, used := range f.used {
		if used {
			free(rest, j, r.side(n+rank+j))
		}
	}
	if f.oblique {
		along = s.unmeasure(f, along, rest)
	}
	x := s.sum(s.apply(f.back, along), rest)
	if s.failed {
		s.rows = 0
		return
	}
	for i := range rows {
		to := set.gens.Row(i, s.net.width)
		clear(to)
		copy(to, x.gens.Row(i, n))
	}
	for j, used := range f.used {
		if v, box := x.values[j], set.values[j].interval; used {
			v.interval = interval{max(v.lo, box.lo), min(v.hi, box.hi)}
			set.values[j] = v
		}
	}
}

// unmeasure returns b, given Vx. With D = I - VU', b = Vx - V(rest) + Db, so the part
// of the rest that V measures cancels: it cannot pass for a move along the directions.
func (s *Stepper) unmeasure(f *Frame, along, rest form) form {
	b, size := s.difference(along, s.apply(f.project, rest)), 0.0
	for k := range b.values {
		size = max(size, b.values[k].size())
	}
	// No entry of b passes twice that size, since the skew is at most a half.
	skewed := float64(2 * size * f.skew * (1 + loose))
	return shift(b, slices.Repeat([]interval{{-skewed, skewed}}, len(b.values)))
}
