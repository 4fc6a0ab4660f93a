package prove

import (
	"context"
	"slices"
"fmt"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/properties/prove/certificate"
	"github.com/rnncheck/rnncheck/rnn/bounds"
)

const (
	maxDepth = 48
	// patientDepth is how far a set is followed in the hope that it contracts,
	// when it is small enough already.
	patientDepth = 3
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
	u := &unroller{search: s, w: w, from: a, room: max(pNodes, 2*size*min(size, 32))}
	for nodes := size; nodes <= int(env("PATIENT", 16)); nodes *= max(2, size) {
		u.patience++
	}
	if a != s.root {
		w.Open(&w.sets[0], s.space.frames[a.state]().Frame, a.region)
	} else if u.room *= 16; !w.Begin(&w.sets[0]) || !w.Holds(&w.sets[0], dfa.Start) {
		return unrolling{failed: true}
	}
	u.failed = !u.children(ctx, a.state)
	if u.failed && env("DEBUG",0) > 1 && a != s.root {
		to := s.Demand.Walk(a.state, u.path)
		f := s.space.frames[to]()
		r := f.region()
		w.Enclose(r, f.Frame, &w.sets[len(u.path)])
		var ws, as []string
		for j := range s.space.size { ws = append(ws, fmt.Sprintf("%.1f", r.Hi[j]-r.Lo[j])); as = append(as, fmt.Sprintf("%.1f:%.1f", a.region.Lo[j], a.region.Hi[j])) }
		fmt.Printf("invariant fail q%d size %.2f nodes %d path %v -> q%d size %.2f cap %.2f\n", a.state, a.size, len(u.tree), u.path, to, s.space.span(f,r,r), s.cap(to, s.space.centre(f,r)))
		if env("DEBUG",0) > 2 { fmt.Println("invariant", as); fmt.Println("invariant", ws) }
	}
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
	fit := pFit
 if len(u.path) >= pDeep { fit = pLoose }
	if !(size <= float32(fit*u.cap(q, centre))) || len(u.path) < u.patience && size > float32(pShrink*u.from.size) {
		return false
	}
	u.loose = append(u.loose, looseEnd{len(u.tree) - 1, q, r, centre, slices.Clone(u.path)})
	return true
}
