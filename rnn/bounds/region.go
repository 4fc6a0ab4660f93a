package bounds

import (
	"errors"
	"math"

	"github.com/rnncheck/rnncheck/rnn"
)

// Frame is a list of directions in the space of hidden states, along which a
// [Region] is bounded. It is immutable and safe to share.
type Frame struct {
	directions rnn.Matrix
	project    *linear
	// skew has, for each coordinate, the sum of the sizes of its row of I - U'U,
	// where the directions are the rows of U.
	skew []float64
}

// NewFrame takes directions end to end, and keeps the slice. Any are sound.
// They are of use when they are orthonormal, and span the coordinates that they touch.
func (n *Network) NewFrame(directions []float32) (*Frame, error) {
	count := len(directions) / n.size
	if count*n.size != len(directions) || count > n.size {
		return nil, errors.New("the directions do not fit the network's state")
	}
	for _, x := range directions {
		if !(x >= -1 && x <= 1) {
			return nil, errors.New("a direction has a component outside -1 to 1")
		}
	}
	f := &Frame{directions: rnn.Matrix{Rows: count, Cols: n.size, Data: directions}, skew: make([]float64, n.size)}
	if count == 0 {
		return f, nil
	}
	f.project = newLinear(n.isa, f.directions, nil, 0)
	row := make([]float64, n.size)
	for i := range f.skew {
		clear(row)
		row[i] = -1
		for k := range count {
			direction := f.directions.Row(k)
			for j, x := range direction {
				row[j] += float64(float64(direction[i]) * float64(x))
			}
		}
		f.skew[i] = ownError
		for _, x := range row {
			f.skew[i] += math.Abs(x)
		}
	}
	return f, nil
}

// Region is the states whose coordinates, and then whose components along a
// frame's directions, lie between Lo and Hi. An end may be infinite.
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
func (f *Frame) Bounds() int { return f.directions.Cols + f.directions.Rows }

// Enclose sets dst, which has room for the frame's bounds, to hold a set.
func (s *Stepper) Enclose(dst Region, f *Frame, set *Set) {
	s.begin(set.rows)
	for j := range set.values {
		dst.Lo[j], dst.Hi[j] = below(set.values[j].lo), above(set.values[j].hi)
	}
	if f.project == nil {
		return
	}
	along := s.apply(f.project, set.form)
	for k := range along.values {
		v := along.values[k].interval
		if s.failed {
			v = interval{-inf, inf}
		}
		dst.Lo[s.net.size+k], dst.Hi[s.net.size+k] = below(v.lo), above(v.hi)
	}
}

// Open sets dst to hold a region. It rests on x = U'(Ux) + (I - U'U)x, which
// is true of any directions U.
func (s *Stepper) Open(dst *Set, f *Frame, r Region) {
	n := s.net.size
	dst.reserve(n, f.directions.Rows)
	dst.rows = 0
	side := func(i int) interval { return interval{float64(r.Lo[i]), float64(r.Hi[i])} }
	for j := range dst.values {
		dst.values[j] = within(side(j))
	}
	if f.project == nil {
		return
	}
	var reach, size float64
	for j, used := range f.project.used {
		if used {
			reach, size = max(reach, dst.values[j].slack), size+dst.values[j].size()
		}
	}
	for k := range f.directions.Rows {
		size += side(n + k).size()
	}
	if !(size < huge) {
		return
	}
	s.begin(f.directions.Rows)
	out := form{s.values(n), dst.gens}
	for j, v := range dst.values {
		// fine*size covers one sum of n terms, and each centre is made of n of them.
		slack := float64(f.skew[j]*reach) + float64(fine*size*float64(2*n)) + tiny
		out.values[j] = value{interval: v.interval, centre: v.centre, scale: 1, slack: slack}
	}
	for k := range s.rows {
		direction, gens, along := f.directions.Row(k), dst.gens.Row(k, n), side(n+k)
		offset, half := along.middle(), along.reach()
		for j, x := range direction {
			offset -= float64(float64(x) * dst.values[j].centre)
		}
		for j, x := range direction {
			out.values[j].centre += float64(float64(x) * offset)
			gens[j] = float32(float64(x) * half)
		}
	}
	mix(dst.gens, dst.gens, dst.gens, s.rows, s.ones[:n], s.zeros[:n], s.sums[:n])
	for j := range out.values {
		out.values[j].slack += float64(loose * float64(s.sums[j]))
	}
	s.finish(out, s.sums)
	for j, used := range f.project.used {
		if used {
			dst.values[j] = out.values[j]
		}
	}
	dst.rows = s.rows
}
