package prove

import (
	"cmp"
	"slices"

	"github.com/rnncheck/rnncheck/rnn/bounds"
)

const (
	// An anchor takes in sets within hostShare of the scale, while its size stays
	// under limitShare. It measures those within guideShare.
	hostShare, limitShare, guideShare = 0.5, 2, 2
	// Of the candidates nearest to a set, the best few are tried.
	candidates, tried = 8, 3
)

// away returns how far a point is from an anchor's home.
func (sp *space) away(w *worker, a *anchor, x []float32) float32 {
	w.located = slices.Grow(w.located[:0], len(a.home))[:len(a.home)]
	a.frame.Locate(w.located, x)
	d, _ := sp.span(a.weights, bounds.Region{Lo: w.located, Hi: w.located}, bounds.Region{Lo: a.home, Hi: a.home})
	return d
}

// sighting is where a set lies among a chart's anchors.
type sighting struct {
	// holder holds the set, and host could grow to. Either may be nil.
	holder, host *anchor
	// size is the set's, as a share of the scale.
	size float32
}

// sight looks at the part of a set within a box, which is in one slab. It only
// reads the chart, so that several workers can at once.
func (c *chart) sight(w *worker, set *bounds.Set, box bounds.Region) sighting {
	w.centre = c.middle(w.centre, box)
	hits := w.nearAnchors.find(c.anchors[c.slabs.key(box.Hi)], w.centre, c.weights, candidates, infinity)
	for _, h := range hits {
		if a := h.item; a.frame.directions == nil && a.region.Contains(box) {
			return sighting{holder: a}
		}
	}
	w.point = c.point(w.point, box)
	for i, h := range hits {
		hits[i].distance = c.away(w, h.item, w.point) / c.scale
	}
	slices.SortStableFunc(hits, func(a, b hit[*anchor]) int { return cmp.Compare(a.distance, b.distance) })
	plain, _ := c.span(c.weights, box, box)
	s, least := sighting{size: plain / c.scale}, infinity
	for i, h := range hits[:min(len(hits), tried)] {
		a, guides := h.item, i == 0 && h.distance < guideShare
		hosts := h.distance < hostShare && (guides || s.size < 1)
		if !guides && !hosts && !(bounds.Region{Lo: a.region.Lo[:c.size], Hi: a.region.Hi}).Contains(box) {
			continue
		}
		r := w.enclose(a.frame, set, box)
		if a.region.Contains(r) {
			return sighting{holder: a}
		}
		if guides {
			s.size, _ = c.span(a.weights, r, r)
			s.size /= c.scale
		}
		// An anchor that began past the limit may still grow a little.
		size, _ := c.span(a.weights, a.region, r)
		if cost := (size-a.size)/c.scale + float32(0.1*h.distance); hosts && cost < least && size < max(limitShare*c.scale, 1.02*a.size) {
			s.host, least = a, cost
		}
	}
	return s
}
