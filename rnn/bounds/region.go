package bounds

import (
	"errors"

	"github.com/rnncheck/rnncheck/rnn"
)

// Frame is a few directions in the space of hidden states: the rows of a matrix
// U. It is immutable and safe to share.
type Frame struct {
	directions rnn.Matrix
	// project is U, and back its transpose.
	project, back *linear
}

// NewFrame takes directions end to end, and keeps the slice. Any are sound.
// They are of use when they are orthonormal, and a region is long along them.
func (n *Network) NewFrame(directions []float32) (*Frame, error) {
	count := len(directions) / n.size
	if count*n.size != len(directions) || count > n.size {
		return nil, errors.New("the directions do not fit the network's state")
	}
	transposed := rnn.Matrix{Rows: n.size, Cols: count, Data: make([]float32, len(directions))}
	for i, x := range directions {
		if !(x >= -1 && x <= 1) {
			return nil, errors.New("a direction has a component outside -1 to 1")
		}
		transposed.Row(i % n.size)[i/n.size] = x
	}
	f := &Frame{directions: rnn.Matrix{Rows: count, Cols: n.size, Data: directions}}
	if count > 0 {
		f.project, f.back = newLinear(n.isa, f.directions, nil, 0), newLinear(n.isa, transposed, nil, 0)
	}
	return f, nil
}

// Region is the states x for which these lie between Lo and Hi, in this order:
// x itself and, if the frame has directions, Ux and the rest, x - U'Ux. The rest
// is zero for a coordinate that no direction touches. An end may be infinite.
//
// A step's errors are one to a unit, so they are smallest as a box. Bounding the
// rest as a box keeps them so, where a full rotation would inflate them.
type Region struct{ Lo, Hi []float32 }

// Contains reports whether all of inner is within r. They have the same frame.
func (r Region) Contains(inner Region) bool {
	for i := range r.Lo {
		if !(r.Lo[i] <= inner.Lo[i] && inner.Hi[i] <= r.Hi[i]) {
			return false
		}
	}
	return true
}

// Bounds is the length of Lo and Hi in the frame's regions.
func (f *Frame) Bounds() int {
	if f.project == nil {
		return f.directions.Cols
	}
	return 2*f.directions.Cols + f.directions.Rows
}

// Locate sets dst, which has room for the frame's bounds, to what they bound
// of one state. It makes no allowance for rounding.
func (f *Frame) Locate(dst, state []float32) {
	n := copy(dst, state)
	if f.project == nil {
		return
	}
	rest := dst[n+f.directions.Rows:]
	for j, used := range f.project.used {
		if rest[j] = 0; used {
			rest[j] = state[j]
		}
	}
	for k := range f.directions.Rows {
		var along float32
		for j, u := range f.directions.Row(k) {
			along += float32(u * state[j])
		}
		for j, u := range f.directions.Row(k) {
			rest[j] -= float32(u * along)
		}
		dst[n+k] = along
	}
}

// Enclose sets dst, which has room for the frame's bounds, to hold a set.
func (s *Stepper) Enclose(dst Region, f *Frame, set *Set) {
	s.begin(set.rows)
	put := func(i int, a interval) {
		if s.failed {
			a = interval{-inf, inf}
		}
		dst.Lo[i], dst.Hi[i] = below(a.lo), above(a.hi)
	}
	for j := range set.values {
		put(j, set.values[j].interval)
	}
	if f.project == nil {
		return
	}
	n, along := s.net.size, s.apply(f.project, set.form)
	for k := range along.values {
		put(n+k, along.values[k].interval)
	}
	spanned := s.apply(f.back, along)
	for j := range spanned.values {
		s.terms[j] = term{a: 1, b: -1, interval: interval{-inf, inf}}
	}
	for j, rest := range s.combine(spanned, set.form, spanned).values {
		if !f.project.used[j] {
			rest.interval = interval{}
		}
		put(n+len(along.values)+j, rest.interval)
	}
}

// Open sets dst to hold a region. It rests on x = U'(Ux) + (x - U'Ux), which is
// true of any directions U.
func (s *Stepper) Open(dst *Set, f *Frame, r Region) {
	n, rank := s.net.size, f.directions.Rows
	dst.reserve(n, rank)
	dst.rows = 0
	side := func(i int) interval { return interval{float64(r.Lo[i]), float64(r.Hi[i])} }
	for j := range dst.values {
		dst.values[j] = within(side(j))
	}
	var size float64
	for i := n; i < f.Bounds(); i++ {
		size += side(i).size()
	}
	if rank == 0 || !(size < huge) {
		return
	}
	s.begin(rank)
	out := form{s.values(n), dst.gens}
	for j, v := range dst.values {
		// A denormal in a direction counts as zero in Enclose, which tiny covers.
		rest := side(n + rank + j)
		slack := rest.reach() + float64(fine*size*float64(2*n)) + tiny
		out.values[j] = value{interval: v.interval, centre: rest.middle(), scale: 1, slack: slack}
	}
	for k := range rank {
		gens, along := dst.gens.Row(k, n), side(n+k)
		for j, x := range f.directions.Row(k) {
			out.values[j].centre += float64(float64(x) * along.middle())
			gens[j] = float32(float64(x) * along.reach())
		}
	}
	mix(dst.gens, dst.gens, dst.gens, rank, s.ones[:n], s.zeros[:n], s.sums[:n])
	for j := range out.values {
		out.values[j].slack += float64(loose * float64(s.sums[j]))
	}
	s.finish(out, s.sums)
	for j, used := range f.project.used {
		if used {
			dst.values[j] = out.values[j]
		}
	}
	dst.rows = rank
}
