package prove

import (
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/properties/prove/certificate"
)

const (
	// A tree has treeWork nodes over the state's size, and is treeDepth deep. For a
	// large set it goes on to overtime times the nodes, and twice the depth.
	treeWork, treeDepth, overtime = 2048, 24, 4
	// By its share of the scale, a set is small enough to join an anchor, large, or
	// too large for any.
	smallShare, largeShare, hugeShare = 0.3, 0.85, 3
	// The errors of entering a region need time to fade, or it would feed its own
	// growth. So a small set waits for leastDepth, and then for fullDepth unless it
	// has contracted to that share of its anchor.
	leastDepth, fullDepth, contracted = 2, 3, 0.6
	// maxHalvings bounds how often a region is halved before its attempt fails.
	maxHalvings = 2
	// maxTreeBytes bounds an unrolling's open sets, and its loose ones.
	maxTreeBytes = 4 << 20
)

// unrolling follows an anchor's region until each branch is inside an anchor, or
// has contracted enough to join one. It goes on from the largest set first, and
// when its nodes run out, the rest join anchors as they are.
type unrolling struct {
	*attempt
	w    *worker
	from *anchor
	root *node
	// open sets are still to be followed, and loose ones are to join an anchor.
	open, loose []*node
	// stepped counts nodes, and room is how many sets fit in memory.
	stepped, room int
	// lost counts the loose sets that did not fit. The anchor stays dirty if any are.
	lost int
	// failure is the word from the root at which the bounds were too loose, if failed.
	failed  bool
	failure dfa.Word
}

// unroll only reads the attempt, so that several can run at once.
func (t *attempt) unroll(ctx context.Context, w *worker, a *anchor) *unrolling {
	u := &unrolling{attempt: t, w: w, from: a, root: &node{state: a.state, set: spareSet()}}
	u.room = max(4, maxTreeBytes/(t.space.size*(48+16*(t.space.size+8))))
	if a != t.start {
		w.Open(u.root.set, a.frame.Frame, a.region)
	} else if !w.Begin(u.root.set) || !w.Holds(u.root.set, dfa.Start) {
		u.failed = true
		return u
	}
	u.followParts(ctx, u.root, maxHalvings)
	return u
}

// followParts follows a root or, if its bounds grow too loose, its halves. The
// start has no halves.
func (u *unrolling) followParts(ctx context.Context, root *node, halvings int) bool {
	defer root.release()
	mark := u.mark()
	if u.followAll(ctx, root); !u.failed || u.from == u.start || halvings == 0 {
		return !u.failed
	}
	u.failed = false
	u.undo(root, mark)
	chart := u.charts[root.state]
	u.w.Enclose(u.w.box, chart.plain.Frame, root.set)
	root.axis, root.level = chart.halving(u.from.weights, u.w.box)
	return u.split(root, func(half *node) bool { return u.followParts(ctx, half, halvings-1) })
}

func (u *unrolling) followAll(ctx context.Context, root *node) {
	size := u.Demand.Alphabet().Size()
	most := max(treeWork/max(8, min(u.space.size, 64)), size*min(size+1, 16))
	u.open, u.stepped = u.open[:0], 0
	for u.expand(ctx, root); len(u.open) > 0 && !u.failed && ctx.Err() == nil; {
		i := 0
		for k, n := range u.open {
			if n.size > u.open[i].size {
				i = k
			}
		}
		n := u.open[i]
		u.open = slices.Delete(u.open, i, i+1)
		if large := n.size > largeShare*u.scale; !large && (u.stepped >= most || n.depth >= treeDepth) || u.stepped >= overtime*most || n.depth >= 2*treeDepth {
			u.land(n, true)
		} else {
			u.expand(ctx, n)
			n.release()
		}
	}
}

// expand steps a set on every symbol.
func (u *unrolling) expand(ctx context.Context, n *node) {
	n.kind = certificate.Expand
	for s := range dfa.Symbol(u.Demand.Alphabet().Size()) {
		to := u.Demand.Next(n.state, s)
		if !u.Open[to] || u.failed || ctx.Err() != nil {
			continue
		}
		c := n.child(certificate.Expand)
		c.symbol, c.state, c.depth = s, to, n.depth+1
		n.children = append(n.children, c)
		if u.stepped++; !u.w.Advance(c.set, n.set, s) || !u.w.Holds(c.set, to) {
			u.failed, u.failure = true, c.path()
		} else if mark := u.mark(); !u.land(c, len(u.open) >= u.room) {
			u.undo(c, mark)
			u.open = append(u.open, c)
		}
	}
}

// mark counts the loose sets so far, for undo.
func (u *unrolling) mark() int { return len(u.loose) + u.lost }

// undo forgets what has become of a node since the mark.
func (u *unrolling) undo(n *node, mark int) {
	kept := min(mark, len(u.loose))
	for _, end := range u.loose[kept:] {
		end.release()
	}
	u.loose, u.lost, n.children = u.loose[:kept], mark-kept, nil
}

// split cuts a set at its axis and level, and visits the parts until told to stop.
func (u *unrolling) split(n *node, visit func(*node) bool) bool {
	for _, upper := range []bool{false, true} {
		part := n.child(certificate.Split)
		if !u.w.Part(part.set, n.set, n.axis, n.level, upper) {
			part.release()
			continue
		}
		if n.children = append(n.children, part); !visit(part) {
			part.release()
			return false
		}
	}
	return true
}

// land ends a branch, and reports whether it could. Unless forced, it ends only
// one whose parts are inside anchors or small.
func (u *unrolling) land(n *node, force bool) bool {
	chart := u.charts[n.state]
	s := chart.sight(u.w, n.set)
	if n.size = s.size; s.holder != nil {
		n.kind = s.holder.number
		n.release()
		return true
	}
	if !force && !(s.size <= u.scale) {
		return false
	}
	var crosses bool
	if n.axis, n.level, crosses = chart.crossing(s.box); !crosses {
		return u.loosen(n, force)
	}
	if !u.split(n, func(part *node) bool { return u.land(part, force) }) {
		return false
	}
	n.release()
	return true
}

func (u *unrolling) loosen(n *node, force bool) bool {
	switch {
	case !force && (n.depth < leastDepth || n.size > smallShare*u.scale || n.depth < fullDepth && n.size > contracted*u.from.size):
		return false
	case !(n.size <= hugeShare*u.scale):
		u.failed, u.failure = true, n.path()
		return false
	case len(u.loose) >= u.room:
		u.lost++
		n.release()
	default:
		u.loose = append(u.loose, n)
	}
	return true
}
