package prove

import (
	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/properties/prove/certificate"
	"github.com/rnncheck/rnncheck/rnn/bounds"
)

const (
	// anchorRank is how many directions an anchor's frame has.
	anchorRank = 3
	// A new anchor holds the samples within seedShare of the scale.
	seedShare = 0.25
	// A bound moves padShare of its range past what it must.
	padShare = 0.05
)

// anchor is a state of the demand and a region, which only grows.
type anchor struct {
	number int32
	state  dfa.State
	slab   uint64
	frame  frame
	region bounds.Region
	// centre is in units, and size is the region's span by the weights.
	centre, weights []float32
	size            float32
	// trail reached the region when it last grew.
	trail *trail
	// tree is valid unless the anchor is dirty.
	tree  certificate.Tree
	dirty bool
	// The index lists the anchor in the squares from first to last.
	first, last square
	indexed     bool
}

// sighting is where a set lies among a chart's anchors. It borrows from a worker.
type sighting struct {
	slab   uint64
	box    bounds.Region
	centre []float32
	// holder holds the set, if it is not nil.
	holder *anchor
	// weights are the nearest anchor's, and size is the set's by them.
	weights []float32
	size    float32
}

// sight only reads the chart, so that several workers can at once.
func (c *chart) sight(w *worker, set *bounds.Set) sighting {
	w.Enclose(w.box, c.plain.Frame, set)
	w.centre = c.middle(w.centre, w.box)
	s := sighting{slab: c.slab(w.box.Hi), box: w.box, centre: w.centre, weights: c.weights}
	least, reach := infinity, float32(c.scale*c.scale)/2
	for _, a := range c.around(s.slab, s.centre) {
		d := distance(a.weights, a.centre, s.centre, max(least, reach))
		if d < least {
			least, s.weights = d, a.weights
		}
		if d < reach && (bounds.Region{Lo: a.region.Lo[:c.size], Hi: a.region.Hi}).Contains(s.box) && a.region.Contains(w.enclose(a.frame, set)) {
			s.holder = a
			return s
		}
	}
	s.size = c.span(s.weights, s.box, s.box)
	return s
}

// halving returns the middle of the side that adds most to a set's size.
func (c *chart) halving(weights []float32, box bounds.Region) (axis int, level float32) {
	var most float32
	for j, w := range weights {
		lo, hi := c.unit(j, box.Lo[j]), c.unit(j, box.Hi[j])
		if side := w * (hi - lo); side > most {
			most, axis, level = side, j, c.value(j, float32((lo+hi)/2))
		}
	}
	return axis, level
}

// host returns the anchor that a set enlarges least, if any stays small enough.
func (c *chart) host(s sighting) (best *anchor) {
	least, reach := infinity, float32(c.scale*c.scale)/3
	for _, a := range c.around(s.slab, s.centre) {
		d := distance(a.weights, a.centre, s.centre, reach)
		if d > reach {
			continue
		}
		// An anchor that padding took past the scale may still grow a little.
		size := c.span(a.weights, a.region, s.box)
		if cost := size - a.size + float32(0.1*d)/c.scale; cost < least && size <= max(c.scale, min(1.02*a.size, 1.5*c.scale)) {
			best, least = a, cost
		}
	}
	return best
}

// shape gives a new anchor a frame along the set and the samples near it, and a
// region that holds the nearest. It reports whether any sample was near.
func (c *chart) shape(a *anchor, s sighting, set *bounds.Set) bool {
	var near, nearest [][]float32
	reach, seeded := float32(c.scale*c.scale)/4, float32(seedShare*c.scale)
	for _, x := range c.seeds[s.slab] {
		d := float32(0)
		for j, w := range a.weights {
			side := w * (c.unit(j, x[j]) - s.centre[j])
			if d += float32(side * side); d > reach {
				break
			}
		}
		if d <= reach {
			near = append(near, x)
		}
		if d <= float32(seeded*seeded) {
			nearest = append(nearest, x)
		}
	}
	scatter := c.scatter(s.box, near)
	for g := range set.Generators() {
		scatter.add(g, 0.3)
	}
	a.frame = c.frameOf(scatter, anchorRank)
	a.region = a.frame.region()
	located := make([]float32, len(a.region.Lo))
	for _, x := range nearest {
		a.frame.Locate(located, x)
		hull(a.region, bounds.Region{Lo: located, Hi: located})
	}
	return near != nil
}

// grow moves each of an anchor's bounds that r passes a little further than it
// must, which saves rounds. A slow coordinate's would never be drawn back.
func (c *chart) grow(a *anchor, r bounds.Region) {
	into := a.region
	for j := range into.Lo {
		pad := float32(padShare * min(1, max(into.Hi[j], r.Hi[j])-min(into.Lo[j], r.Lo[j])))
		if j < c.size && c.slow[j] {
			pad = 0
		}
		if r.Lo[j] < into.Lo[j] {
			into.Lo[j] = -c.roundUp(j, pad-r.Lo[j])
		}
		if r.Hi[j] > into.Hi[j] {
			into.Hi[j] = c.roundUp(j, r.Hi[j]+pad)
		}
	}
	a.centre, a.size = c.middle(a.centre, into), c.span(a.weights, into, into)
	c.index(a)
}
