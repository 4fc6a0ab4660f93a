package prove

import (
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/rnn/bounds"
)

// A chart finds anchors by a grid on gridAxes coordinates, whose squares are pitch
// times the scale. One anchor spans at most maxSquares along each.
const gridAxes, pitch, maxSquares = 3, 2, 8

// chooseAxes picks the coordinates that tell the samples apart best.
func (c *chart) chooseAxes(points [][]float32) {
	s := c.scatter(bounds.Region{Lo: points[0], Hi: points[0]}, points)
	for _, axis := range s.axes(gridAxes) {
		best := 0
		for i := range axis {
			if math.Abs(axis[i]) > math.Abs(axis[best]) {
				best = i
			}
		}
		if !slices.Contains(c.axes, s.used[best]) {
			c.axes = append(c.axes, s.used[best])
		}
	}
}

// square is a box of the index's grid.
type square [gridAxes]int

func (c *chart) squareOf(unit func(j int) float32) (s square) {
	for i, j := range c.axes {
		s[i] = int(math.Floor(float64(min(max(unit(j), -8), 8) / (pitch * c.scale))))
	}
	return s
}

func (s square) key(slab uint64) uint64 { return mixed(mixed(mixed(slab, s[0]), s[1]), s[2]) }

// around returns the anchors that may hold or take in a set with this centre.
func (c *chart) around(slab uint64, centre []float32) []*anchor {
	return c.buckets[c.squareOf(func(j int) float32 { return centre[j] }).key(slab)]
}

// index lists an anchor in every square within its reach.
func (c *chart) index(a *anchor) {
	reach := func(j int) float32 { return c.scale / max(a.weights[j], leastWeight) / 2 }
	first := c.squareOf(func(j int) float32 { return min(c.unit(j, a.region.Lo[j]), a.centre[j]-reach(j)) })
	last := c.squareOf(func(j int) float32 { return max(c.unit(j, a.region.Hi[j]), a.centre[j]+reach(j)) })
	for i := range first {
		if a.indexed {
			first[i], last[i] = min(first[i], a.first[i]), max(last[i], a.last[i])
		}
		last[i] = min(last[i], first[i]+maxSquares)
	}
	var s square
	for s[0] = first[0]; s[0] <= last[0]; s[0]++ {
		for s[1] = first[1]; s[1] <= last[1]; s[1]++ {
			for s[2] = first[2]; s[2] <= last[2]; s[2]++ {
				if !a.indexed || !s.within(a.first, a.last) {
					key := s.key(a.slab)
					c.buckets[key] = append(c.buckets[key], a)
				}
			}
		}
	}
	a.first, a.last, a.indexed = first, last, true
}

func (s square) within(first, last square) bool {
	for i := range s {
		if s[i] < first[i] || s[i] > last[i] {
			return false
		}
	}
	return true
}
