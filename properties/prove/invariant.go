package prove

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/properties/prove/certificate"
	"github.com/rnncheck/rnncheck/rnn/bounds"
)

// Sizes are diagonals of regions, in the units of the hidden state.
const (
	// widest is the cap where nothing has failed yet.
	widest = 8
	// A failed anchor's zone has zoneShare of its size as radius, and narrowing of it as cap.
	zoneShare, narrowing = 0.5, 0.7
	// A bound moves padShare of its range past what it must, and floorShare of the cap.
	padShare, floorShare = 0.1, 0.02
	// An anchor that padding took past its cap may still grow by slop.
	slop = 1.05
)

const (
	// batch is how many anchors are unrolled against one snapshot. It is fixed, so
	// that the result does not depend on the number of threads.
	batch      = 8
	maxAnchors = 40_000
	// Below finest, a region is all rounding error.
	finest = 2e-3
)

var errTooFine = errors.New("the sets do not contract")

// anchor is a state of the demand and a region that words of that state reach.
type anchor struct {
	state  dfa.State
	region bounds.Region
	centre []float32
	size   float32
	// word reached the region when it last grew.
	word dfa.Word
	// tree is valid unless the anchor is dirty. It is kept then, as a guess at what will be needed.
	tree           []*anchor
	dirty, dropped bool
	// since orders the dirty anchors, and mark is the last round that reached this one.
	since, mark int
	number      int32
}

// zone is where regions have proved too large.
type zone struct {
	centre      []float32
	radius, cap float32
}

// search grows anchors until every branch from each ends inside one. An anchor
// that cannot be unrolled is dropped, and regions near it are then kept smaller.
type search struct {
	*prover
	root    *anchor
	anchors [][]*anchor
	zones   [][]zone
	count   int
	clock   int
	last    dfa.Word
}

func (p *prover) findInvariant(ctx context.Context) error {
	if p.search == nil {
		p.search = &search{prover: p, root: &anchor{dirty: true}, anchors: make([][]*anchor, p.Demand.States()), zones: make([][]zone, p.Demand.States())}
	}
	s := p.search
	err := s.run(ctx)
	if errors.Is(err, errSpent) || errors.Is(err, errFault) || errors.Is(err, errTooFine) {
		p.Bounded = !errors.Is(err, errSpent)
		p.noInvariant = fmt.Sprintf("No invariant closed: %v, with %d regions", err, s.count)
		if s.last != nil {
			p.noInvariant += "; the last to fail was at " + p.show(s.last)
		}
		p.out.Stopped = p.noInvariant + "."
		return nil
	} else if err != nil {
		return err
	}
	proof := s.proof()
	steps, err := certificate.Check(ctx, p.Claim, proof, p.Threads)
	if _ = p.spend(ctx, SetCost*steps); err != nil {
		return err
	}
	p.out = Outcome{Length: dfa.Unbounded, Method: ByInvariant, Proof: proof}
	return nil
}

func (s *search) run(ctx context.Context) error {
	for {
		work := slices.DeleteFunc(s.reachable(), func(a *anchor) bool { return !a.dirty })
		if len(work) == 0 {
			return nil
		}
		if err := s.spend(ctx, int64(s.count)); err != nil {
			return err
		}
		slices.SortStableFunc(work, func(a, b *anchor) int { return a.since - b.since })
		work = work[:min(batch, len(work))]
		results := make([]unrolling, len(work))
		s.each(len(work), func(w *worker, i int) { results[i] = s.unroll(ctx, w, work[i]) })
		if ctx.Err() != nil {
			return errSpent
		}
		for _, a := range work {
			a.dirty = false
		}
		// Failures go first, so that nothing joins an anchor that is about to be dropped.
		for i, a := range work {
			if results[i].failed {
				if err := s.drop(ctx, a, results[i].path); err != nil {
					return err
				}
			}
		}
		for i, a := range work {
			if !results[i].failed {
				s.adopt(a, results[i])
			}
		}
		if s.count > maxAnchors {
			return errTooFine
		}
	}
}

// reachable returns the anchors that the proof needs, and marks as dirty those
// that lean on a dropped one.
func (s *search) reachable() []*anchor {
	s.clock++
	list := []*anchor{s.root}
	for i := 0; i < len(list); i++ {
		for _, to := range list[i].tree {
			switch {
			case to == nil:
			case to.dropped:
				s.soil(list[i])
			case to.mark != s.clock:
				to.mark, list = s.clock, append(list, to)
			}
		}
	}
	return list
}

func (s *search) soil(a *anchor) {
	if !a.dirty {
		a.dirty, a.since = true, s.clock
	}
}

// cap is the largest that a region may be at a point.
func (s *search) cap(q dfa.State, centre []float32) float32 {
	least := float32(widest)
	for i := len(s.zones[q]) - 1; i >= 0; i-- {
		if z := &s.zones[q][i]; z.cap < least && near(z.centre, centre, z.radius) {
			least = z.cap
		}
	}
	return least
}

func (s *search) drop(ctx context.Context, a *anchor, path dfa.Word) error {
	s.last = dfa.Concat(a.word, path)
	if err := s.follow(ctx, s.last); err != nil {
		return err
	}
	if a == s.root || a.size < finest {
		return errTooFine
	}
	a.dropped = true
	s.count--
	s.anchors[a.state] = slices.DeleteFunc(s.anchors[a.state], func(b *anchor) bool { return b == a })
	s.zones[a.state] = append(s.zones[a.state], zone{a.centre, float32(zoneShare * a.size), float32(narrowing * min(a.size, s.cap(a.state, a.centre)))})
	return nil
}

// adopt gives each loose end of an unrolling an anchor.
func (s *search) adopt(a *anchor, u unrolling) {
	word := a.word
	for _, end := range u.loose {
		u.tree[end.node] = s.place(end, word)
	}
	a.tree = u.tree
}

// place returns an anchor that holds a loose end: one that does already, or the
// one that it enlarges least, or a new one.
func (s *search) place(end looseEnd, before dfa.Word) *anchor {
	if a := s.holder(end.state, end.region); a != nil {
		return a
	}
	f, limit := s.space.frames[end.state](), s.cap(end.state, end.centre)
	var best *anchor
	least := float32(math.Inf(1))
	for _, a := range s.anchors[end.state] {
		if !near(a.centre, end.centre, float32(limit/2)) {
			continue
		}
		size := s.space.span(f, a.region, end.region)
		if size-a.size < least && (size <= slop*a.size && a.size <= 1.5*limit || size <= limit && size <= s.cap(a.state, a.centre)) {
			best, least = a, size-a.size
		}
	}
	if best == nil {
		best = &anchor{state: end.state, region: f.region()}
		for j := range best.region.Lo {
			best.region.Lo[j], best.region.Hi[j] = float32(math.Inf(1)), float32(math.Inf(-1))
		}
		s.anchors[end.state] = append(s.anchors[end.state], best)
		s.count++
	}
	s.grow(f, best.region, end.region, limit)
	best.centre, best.size = s.space.centre(f, best.region), s.space.span(f, best.region, best.region)
	if len(before) < maxWord || best.word == nil {
		best.word = dfa.Concat(before, end.path)
	}
	s.soil(best)
	return best
}

// maxWord bounds the words that anchors remember.
const maxWord = 4096

// grow moves each bound that r passes a little further than it must, so that a
// creeping set is caught up with. A saturated cell value's bound is let go.
func (s *search) grow(f frame, into, r bounds.Region, limit float32) {
	floor := float32(floorShare*limit) / float32(math.Sqrt(float64(s.space.size)))
	for j := range into.Lo {
		lo, hi := min(into.Lo[j], r.Lo[j]), max(into.Hi[j], r.Hi[j])
		pad := float32(padShare*min(hi-lo, limit)) + floor
		free := j < s.space.size && s.space.cell[j] && !f.turned[j]
		if lo < into.Lo[j] {
			if into.Lo[j] = lo - pad; free && lo < -saturated {
				into.Lo[j] = float32(math.Inf(-1))
			}
		}
		if hi > into.Hi[j] {
			if into.Hi[j] = hi + pad; free && hi > saturated {
				into.Hi[j] = float32(math.Inf(1))
			}
		}
	}
}

func (s *search) holder(q dfa.State, r bounds.Region) *anchor {
	for _, a := range s.anchors[q] {
		if a.region.Contains(r) {
			return a
		}
	}
	return nil
}

func (s *search) proof() *certificate.Proof {
	list := s.reachable()
	for i, a := range list {
		a.number = int32(i - 1)
	}
	encode := func(a *anchor) certificate.Tree {
		tree := make(certificate.Tree, len(a.tree))
		for i, to := range a.tree {
			if tree[i] = certificate.Expand; to != nil {
				tree[i] = to.number
			}
		}
		return tree
	}
	p := &certificate.Proof{Claim: s.Digest(), Frames: make([]certificate.Floats, s.Demand.States()), Start: encode(s.root)}
	for _, a := range list[1:] {
		p.Frames[a.state] = s.space.frames[a.state]().directions
		p.Anchors = append(p.Anchors, certificate.Anchor{State: a.state, Lo: a.region.Lo, Hi: a.region.Hi, Tree: encode(a)})
	}
	return p
}
