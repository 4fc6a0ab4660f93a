package prove

import (
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/bounds"
)

// Products are converted explicitly in this package, which forbids fusing them
// with a sum: the search must take the same path on every CPU.

const (
	// maxFramed bounds the coordinates that a frame turns.
	maxFramed = 128
	// A cell value that passes steady stays out of the frames, since its range
	// may have to be left open.
	steady = 4
	// A cell value's unit tends to cellUnit as the value grows.
	cellUnit = 3
)

var infinity = float32(math.Inf(1))

// space is the network's hidden space.
type space struct {
	network *bounds.Network
	size    int
	// cell marks the coordinates that are an LSTM's cell values.
	cell []bool
	// plain has no directions: its regions are boxes.
	plain frame
}

type frame struct {
	*bounds.Frame
	directions []float32
}

func newSpace(network *bounds.Network, def rnn.Definition) *space {
	sp := &space{network: network, size: network.Size()}
	for _, l := range def.Layers {
		sp.cell = append(sp.cell, make([]bool, l.Units)...)
		if l.Cell == rnn.LSTM {
			sp.cell = append(sp.cell, slices.Repeat([]bool{true}, l.Units)...)
		}
	}
	sp.plain = sp.frameOf(newScatter(nil), 0)
	return sp
}

// unit maps a coordinate to the scale on which distances are taken. A cell value
// matters less the larger it is.
func (sp *space) unit(j int, x float32) float32 {
	if !sp.cell[j] {
		return x
	}
	x = min(max(x, -1e6), 1e6)
	return x / (1 + max(x, -x)/cellUnit)
}

// value is the inverse of unit.
func (sp *space) value(j int, u float32) float32 {
	if !sp.cell[j] {
		return u
	}
	return u / max(1e-6, 1-max(u, -u)/cellUnit)
}

// middle is a region's centre, in units.
func (sp *space) middle(dst []float32, r bounds.Region) []float32 {
	dst = dst[:0]
	for j := range sp.size {
		dst = append(dst, float32((sp.unit(j, r.Lo[j])+sp.unit(j, r.Hi[j]))/2))
	}
	return dst
}

// point is a state near the middle of a region, which may be unbounded.
func (sp *space) point(r bounds.Region) []float32 {
	const most = 20
	x := make([]float32, sp.size)
	for j := range x {
		x[j] = float32((min(max(r.Lo[j], -most), most) + min(max(r.Hi[j], -most), most)) / 2)
	}
	return x
}

// span is the weighted diagonal of the box round two regions.
func (sp *space) span(weights []float32, a, b bounds.Region) float32 {
	var sum float32
	for j, w := range weights {
		lo, hi := a.Lo[j], a.Hi[j]
		if b.Lo[j] < lo {
			lo = b.Lo[j]
		}
		if b.Hi[j] > hi {
			hi = b.Hi[j]
		}
		side := w * (sp.unit(j, hi) - sp.unit(j, lo))
		sum += float32(side * side)
	}
	return root(sum)
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// distance is the square of the weighted distance, or else some number over most.
func distance(weights, a, b []float32, most float32) float32 {
	var sum float32
	a, b = a[:len(weights)], b[:len(weights)]
	for j, w := range weights {
		side := w * (a[j] - b[j])
		if sum += float32(side * side); sum > most {
			break
		}
	}
	return sum
}

// turnable lists the coordinates that a frame round a box may turn, less some.
func (sp *space) turnable(box bounds.Region, except []bool) (used []int) {
	for j := range sp.size {
		if (except == nil || !except[j]) && (!sp.cell[j] || max(-box.Lo[j], box.Hi[j]) < steady) {
			used = append(used, j)
		}
	}
	if len(used) > maxFramed {
		return nil
	}
	return used
}

// frameOf returns the frame of a scatter's longest axes, up to rank of them.
func (sp *space) frameOf(s *scatter, rank int) (f frame) {
	for _, axis := range s.axes(rank) {
		direction := make([]float32, sp.size)
		for i, j := range s.used {
			direction[j] = float32(min(max(axis[i], -1), 1))
		}
		f.directions = append(f.directions, direction...)
	}
	// Unit vectors of the state's size are all that NewFrame asks for.
	f.Frame, _ = sp.network.NewFrame(f.directions)
	return f
}

// region returns an empty region.
func (f frame) region() bounds.Region {
	n := f.Bounds()
	both := make([]float32, 2*n)
	for j := range n {
		both[j], both[n+j] = infinity, -infinity
	}
	return bounds.Region{Lo: both[:n], Hi: both[n:]}
}

func hull(into, r bounds.Region) {
	for j := range into.Lo {
		if r.Lo[j] < into.Lo[j] {
			into.Lo[j] = r.Lo[j]
		}
		if r.Hi[j] > into.Hi[j] {
			into.Hi[j] = r.Hi[j]
		}
	}
}

func cloneRegion(r bounds.Region) bounds.Region {
	both := slices.Concat(r.Lo, r.Hi)
	return bounds.Region{Lo: both[:len(r.Lo)], Hi: both[len(r.Lo):]}
}
