package prove

import (
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/properties/prove/certificate"
	"github.com/rnncheck/rnncheck/rnn/bounds"
)

const (
	maxDepth = 48
	// maxNodes bounds a tree over a small alphabet.
	maxNodes = 256
	// A set that is small enough already is followed on while the tree has under
	// patientLeaves, unless it has contracted to that share of its anchor.
	patientLeaves, contracted = 16, 0.6
	// A loose end may fill snug of its cap, or all of it from slowDepth on: a unit
	// that barely moves never contracts.
	snug, slowDepth = 0.6, 4
)

type worker struct {
	*certificate.Judge
	// sets has the set at each depth of the path being followed.
	sets [maxDepth + 1]bounds.Set
}

// looseEnd is a set that is small enough for an anchor, and lies in none.
type looseEnd struct {
	node   int
	state  dfa.State
	region bounds.Region
	centre []float32
	path   dfa.Word
}

// unrolling is an anchor's tree in preorder, with nil for a node that is expanded
// or loose. If it failed, path is where.
type unrolling struct {
	tree   []*anchor
	loose  []looseEnd
	failed bool
	path   dfa.Word
}

type unroller struct {
	unrolling
	*search
	w        *worker
	from     *anchor
	patience int
	room     int
}

// unroll only reads the search, so that several can run at once.
func (s *search) unroll(ctx context.Context, w *worker, a *anchor) unrolling {
	size := s.Demand.Alphabet().Size()
	u := &unroller{search: s, w: w, from: a, room: max(maxNodes, 2*size*min(size, 32))}
	for nodes := size; nodes <= patientLeaves; nodes *= max(2, size) {
		u.patience++
	}
	if a != s.root {
		w.Open(&w.sets[0], s.space.frames[a.state]().Frame, a.region)
	} else if u.room *= 16; !w.Begin(&w.sets[0]) || !w.Holds(&w.sets[0], dfa.Start) {
		return unrolling{failed: true}
	}
	u.failed = !u.children(ctx, a.state)
	return u.unrolling
}

func (u *unroller) children(ctx context.Context, q dfa.State) bool {
	depth := len(u.path)
	for s := range dfa.Symbol(u.Demand.Alphabet().Size()) {
		to, set := u.Demand.Next(q, s), &u.w.sets[depth+1]
		if !u.Open[to] {
			continue
		}
		u.path = append(u.path, s)
		if len(u.tree) >= u.room || ctx.Err() != nil || !u.w.Advance(set, &u.w.sets[depth], s) || !u.w.Holds(set, to) {
			return false
		}
		if !u.settle(set, to) && (depth+1 == maxDepth || !u.children(ctx, to)) {
			return false
		}
		u.path = u.path[:depth]
	}
	return true
}

// settle adds a node, and reports whether its branch can end there.
func (u *unroller) settle(set *bounds.Set, q dfa.State) bool {
	f := u.space.frames[q]()
	r := f.region()
	u.w.Enclose(r, f.Frame, set)
	holder := u.holder(q, r)
	if u.tree = append(u.tree, holder); holder != nil {
		return true
	}
	centre, size := u.space.centre(f, r), u.space.span(f, r, r)
	fit := float32(snug)
	if len(u.path) >= slowDepth {
		fit = 1
	}
	if !(size <= float32(fit*u.cap(q, centre))) || len(u.path) < u.patience && size > float32(contracted*u.from.size) {
		return false
	}
	u.loose = append(u.loose, looseEnd{len(u.tree) - 1, q, r, centre, slices.Clone(u.path)})
	return true
}
