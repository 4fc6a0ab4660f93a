package prove

import (
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/rnn/bounds"
)

const (
	// A slab's weighted width is slabShare of the scale, for a weight of at least
	// slabWeight, as far as slabCount over the scale's square allows.
	slabShare, slabWeight, slabCount = 0.3, 0.5, 16
	// gridShare of the scale is about the step to which bounds are rounded.
	gridShare = 0.008
)

// chart holds the anchors of one state of the demand, at one scale.
//
// A slow coordinate never contracts, so anchors that overlapped along it would
// push each other outwards for ever. It is cut instead at fixed levels, into slabs
// that no anchor leaves.
type chart struct {
	*space
	scale float32
	slow  []bool
	// weights serve where no anchor is near.
	weights []float32
	levels  [][]float32
	axes    []int
	buckets map[uint64][]*anchor
	// seeds has the samples of each slab.
	seeds map[uint64][][]float32
}

func (p *prover) newChart(points [][]float32, scale float32) *chart {
	c := &chart{space: p.space, scale: scale, buckets: map[uint64][]*anchor{}, seeds: map[uint64][][]float32{}}
	c.weights, c.slow = p.temper(points)
	extent := c.plain.region()
	for _, x := range points {
		hull(extent, bounds.Region{Lo: x, Hi: x})
	}
	c.cutSlabs(extent)
	for j := range c.weights {
		if c.weights[j] = max(c.weights[j], leastWeight); c.slow[j] {
			c.weights[j] = 0
		}
	}
	c.chooseAxes(points)
	for _, x := range points {
		slab := c.slab(x)
		c.seeds[slab] = append(c.seeds[slab], x)
	}
	return c
}

// cutSlabs divides the slow coordinates, those of most influence first. Their
// numbers of parts multiply, so the product is bounded.
func (c *chart) cutSlabs(extent bounds.Region) {
	parts := slices.Repeat([]float32{1}, c.size)
	side := func(j int) float32 { return (c.unit(j, extent.Hi[j]) - c.unit(j, extent.Lo[j])) / parts[j] }
	for slabs := float32(1); slabs < slabCount/float32(c.scale*c.scale); {
		best, most := -1, float32(0)
		for j, w := range c.weights {
			if c.slow[j] && side(j)*w > most && side(j)*max(w, slabWeight) > slabShare*c.scale {
				best, most = j, side(j)*w
			}
		}
		if best < 0 {
			break
		}
		slabs *= (parts[best] + 1) / parts[best]
		parts[best]++
	}
	c.levels = make([][]float32, c.size)
	for j := range parts {
		for i := float32(1); i < parts[j]; i++ {
			c.levels[j] = append(c.levels[j], c.roundUp(j, c.value(j, c.unit(j, extent.Lo[j])+float32(i*side(j)))))
		}
	}
}

// scatter returns the covariance of some of the points, over the coordinates that
// a frame round the box may turn.
func (c *chart) scatter(box bounds.Region, points [][]float32) *scatter {
	const most = 64
	s, count := newScatter(c.turnable(box, c.slow)), min(most, len(points))
	mean, offset := make([]float32, c.size), make([]float32, c.size)
	for i := range count {
		for j, x := range points[i*len(points)/count] {
			mean[j] += x / float32(count)
		}
	}
	for i := range count {
		for j, x := range points[i*len(points)/count] {
			offset[j] = x - mean[j]
		}
		s.add(offset, 1/float64(count))
	}
	return s
}

// crossing returns a level that a box lies on both sides of, the middle one if
// there are several.
func (c *chart) crossing(box bounds.Region) (axis int, level float32, ok bool) {
	for j, levels := range c.levels {
		if levels == nil {
			continue
		}
		first, on := slices.BinarySearch(levels, box.Lo[j])
		if on {
			first++
		}
		if end, _ := slices.BinarySearch(levels, box.Hi[j]); first < end {
			return j, levels[(first+end)/2], true
		}
	}
	return 0, 0, false
}

// slab identifies the slab of a state, or of a box's upper corner.
func (c *chart) slab(x []float32) (key uint64) {
	for j, levels := range c.levels {
		if levels != nil {
			part, _ := slices.BinarySearch(levels, x[j])
			key = mixed(key, part)
		}
	}
	return key
}

// roundUp moves a bound up to a grid, so that a creeping one arrives in a finite
// number of moves. The grid is coarser for large values, and then lets them go.
func (c *chart) roundUp(j int, x float32) float32 {
	const free = 1e4
	_, exponent := math.Frexp(float64(min(c.scale, 0.25) * gridShare))
	if j < c.size && c.cell[j] || x > 16 || x < -16 {
		if x > free {
			return infinity
		} else if x < -free {
			return -free
		}
		if _, size := math.Frexp(float64(x)); size > 1 {
			exponent = min(exponent+2*size-2, size-3)
		}
	}
	return float32(math.Ldexp(math.Ceil(math.Ldexp(float64(x), -exponent)), exponent))
}
