package bounds

import (
	"errors"
	"math"

	"github.com/rnncheck/rnncheck/rnn"
)

// largestComponent bounds the numbers of a frame, which keeps its sums finite.
const largestComponent = 1e4

// Frame is a few directions in the space of coordinates, the rows of a matrix U,
// and as many duals that measure along them, the rows of V. It is immutable and
// safe to share.
type Frame struct {
	directions, duals rnn.Matrix
	// project is V, and back is U'.
	project, back *linear
	// used marks the coordinates that U or V touches.
	used []bool
	// oblique says that it has duals of its own. skew, which bounds each row sum of
	// |I - VU'|, is then at most a half.
	oblique bool
	skew    float64
}

// NewFrame takes directions and duals end to end, and keeps the slices. VU' must
// be near the identity. They are of use when a region is long along the directions,
// and the duals measure what the network will remember. With nil duals V is U, which
// may be anything, and is of use when it is orthonormal.
func (n *Network) NewFrame(directions, duals []float32) (*Frame, error) {
	count := len(directions) / n.size
	oblique := len(duals) > 0
	if !oblique {
		duals = directions
	}
	if count*n.size != len(directions) || count > n.size || len(duals) != len(directions) {
		return nil, errors.New("the directions do not fit the network's state")
	}
	if count == 0 {
		return n.Box(), nil
	}
	f := &Frame{
		directions: rnn.Matrix{Rows: count, Cols: n.size, Data: directions},
		duals:      rnn.Matrix{Rows: count, Cols: n.size, Data: duals},
		used:       make([]bool, n.size), oblique: oblique,
	}
	transposed := rnn.Matrix{Rows: n.size, Cols: count, Data: make([]float32, len(directions))}
	for i, x := range directions {
		if !(max(x, -x, duals[i], -duals[i]) <= largestComponent) {
			return nil, errors.New("a direction has a component that is too large")
		}
		transposed.Row(i % n.size)[i/n.size] = x
		f.used[i%n.size] = f.used[i%n.size] || x != 0 || duals[i] != 0
	}
	if oblique {
		if f.skew = skew(f.directions, f.duals); f.skew > 0.5 {
			return nil, errors.New("the duals do not match the directions")
		}
	}
	f.project, f.back = newLinear(n.isa, f.duals, nil, 0), newLinear(n.isa, transposed, nil, 0)
	return f, nil
}

// Box returns the frame with no directions, whose regions are boxes.
func (n *Network) Box() *Frame {
	return &Frame{directions: rnn.Matrix{Cols: n.size}}
}

func skew(directions, duals rnn.Matrix) (most float64) {
	for k := range duals.Rows {
		var sum float64
		for l := range directions.Rows {
			entry, size := 0.0, 1.0
			if k == l {
				entry = -1
			}
			for j, v := range duals.Row(k) {
				term := float64(float64(v) * float64(directions.Row(l)[j]))
				entry, size = entry+term, size+math.Abs(term)
			}
			sum += math.Abs(entry) + float64(size*float64(duals.Cols)*fine)
		}
		most = max(most, sum)
	}
	return most
}

// Bounds is the length of Lo and Hi in the frame's regions.
func (f *Frame) Bounds() int {
	if f.project == nil {
		return f.directions.Cols
	}
	return 2*f.directions.Cols + f.directions.Rows
}

// Locate sets dst, which has room for the frame's bounds, to what they bound
// of one point. It makes no allowance for rounding.
func (f *Frame) Locate(dst, point []float32) {
	n := copy(dst, point)
	if f.project == nil {
		return
	}
	rest := dst[n+f.directions.Rows:][:n]
	for j, used := range f.used {
		if rest[j] = 0; used {
			rest[j] = point[j]
		}
	}
	for k := range f.directions.Rows {
		var along float32
		for j, v := range f.duals.Row(k)[:n] {
			along += float32(v * point[j])
		}
		for j, u := range f.directions.Row(k)[:n] {
			rest[j] -= float32(u * along)
		}
		dst[n+k] = along
	}
}
