package prove

import (
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/rnn/bounds"
)

const (
	// gridShare of the scale is about the step to which bounds are rounded.
	gridShare = 0.003
	// Only a state with over boxedShare of the scale has boxes.
	boxedShare = 0.5
)

// chart holds the anchors of one state of the demand, at one scale.
type chart struct {
	*space
	scale float32
	slabs slabs
	// boxed says that anchors have no frames, which only inflate a round set. They are
	// then cheap enough for every slow coordinate to have slabs. gridded says that some do.
	boxed, gridded bool
	// aside marks the coordinates that have no weight, and stay out of frames.
	aside   []bool
	weights []float32
	// Each slab has its own anchors and samples.
	anchors map[uint64]*index[*anchor]
	samples map[uint64]*index[[]float32]
}

func (sp *space) newChart(t *terrain, scale float32, boxed bool) *chart {
	c := &chart{
		space: sp, scale: scale * t.share, weights: slices.Clone(t.weights),
		anchors: map[uint64]*index[*anchor]{}, samples: map[uint64]*index[[]float32]{},
	}
	densities := t.densities
	if boxed = boxed && t.share > boxedShare; !boxed {
		densities = slices.DeleteFunc(slices.Clone(densities), func(d density) bool { return !t.stuck[d.axis] })
	}
	c.slabs = sp.cut(densities, c.scale)
	c.boxed, c.gridded = boxed, boxed && c.slabs != nil
	for j := range c.weights {
		if c.aside = append(c.aside, c.slabs.cuts(j) || !c.gridded && t.stuck[j]); c.aside[j] {
			c.weights[j] = 0
		}
	}
	for _, x := range t.points {
		file(c.samples, c.slabs.key(x), sp.middle(nil, bounds.Region{Lo: x, Hi: x}), x, c.weights)
	}
	return c
}

func file[T any](indexes map[uint64]*index[T], slab uint64, at []float32, item T, weights []float32) {
	if indexes[slab] == nil {
		indexes[slab] = &index[T]{}
	}
	indexes[slab].add(at, item, weights)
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
