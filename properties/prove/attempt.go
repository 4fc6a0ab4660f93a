package prove

import (
	"context"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/properties/prove/certificate"
)

// attempt grows anchors, none much larger than its scale, until every branch from
// each ends inside one.
type attempt struct {
	*prover
	scale   float32
	charts  []*chart
	start   *anchor
	anchors []*anchor
	queue   []*anchor
	// strays counts the anchors that are near no sample.
	strays int
	// It has taken steps for this many unrollings.
	unrolled int
	steps    int64
}

// backlog counts past work a little, so that an attempt that creeps yields at last.
func (t *attempt) backlog() int { return len(t.queue) + t.unrolled/32 }

// advance unrolls one batch. It returns errTooLoose, and perhaps a word near the cause, if the scale is too coarse.
func (t *attempt) advance(ctx context.Context) (dfa.Word, error) {
	work := t.queue[:min(batch, (len(t.queue)+1)/2)]
	results := make([]*unrolling, len(work))
	t.each(len(work), func(w *worker, i int) { results[i] = t.unroll(ctx, w, work[i]) })
	if ctx.Err() != nil {
		return nil, errSpent
	}
	t.queue = t.queue[len(work):]
	t.unrolled += len(work)
	trails := make([]*trail, len(work))
	for i, a := range work {
		if a.dirty, trails[i] = false, a.trail; results[i].failed {
			return dfa.Concat(a.trail.word(), results[i].failure), errTooLoose
		}
	}
	for i, a := range work {
		if t.adopt(ctx, a, trails[i], results[i]); ctx.Err() != nil {
			return nil, errSpent
		}
	}
	// Anchors far from every real state breed more of their kind.
	if t.strays > 32+len(t.anchors)*3/5 {
		return nil, errTooLoose
	}
	return nil, nil
}

// adopt gives each loose end of an unrolling an anchor.
func (t *attempt) adopt(ctx context.Context, a *anchor, before *trail, u *unrolling) {
	for _, end := range u.loose {
		if ctx.Err() != nil {
			return
		}
		end.kind = t.place(end, before).number
		end.release()
	}
	a.tree = certificate.Tree{Nodes: a.tree.Nodes[:0]}
	if u.root.encode(&a.tree); u.lost > 0 {
		t.soil(a)
	}
}

// place returns an anchor that holds a loose end: one that does already, or one
// that grows to, or a new one.
func (t *attempt) place(end *node, before *trail) *anchor {
	w, c := t.workers[0], t.charts[end.state]
	s := c.sight(w, end.set)
	if s.holder != nil {
		return s.holder
	}
	a := c.host(s)
	if a == nil {
		a = &anchor{number: int32(len(t.anchors)), state: end.state, slab: s.slab, weights: t.weigh(s.box, c.slow)}
		if t.anchors = append(t.anchors, a); !c.shape(a, s, end.set) {
			t.strays++
		}
	}
	r := w.enclose(a.frame, end.set)
	if a.indexed && a.region.Contains(r) {
		return a
	}
	c.grow(a, r)
	if a.trail == nil || before.length() < maxWord {
		a.trail = before.then(end.path())
	}
	t.soil(a)
	return a
}

// maxWord bounds the words that anchors remember.
const maxWord = 4096

func (t *attempt) soil(a *anchor) {
	if !a.dirty {
		a.dirty, t.queue = true, append(t.queue, a)
	}
}

// proof returns the anchors that the start leads to, numbered afresh.
func (t *attempt) proof() *certificate.Proof {
	var needed []*anchor
	numbers := map[int32]int32{}
	renumber := func(tree certificate.Tree) certificate.Tree {
		for i, old := range tree.Nodes {
			if old < 0 {
				continue
			}
			if _, ok := numbers[old]; !ok {
				numbers[old], needed = int32(len(needed)), append(needed, t.anchors[old])
			}
			tree.Nodes[i] = numbers[old]
		}
		return tree
	}
	p := &certificate.Proof{Claim: t.Digest(), Start: renumber(t.start.tree)}
	for i := 0; i < len(needed); i++ {
		a := needed[i]
		p.Anchors = append(p.Anchors, certificate.Anchor{State: a.state, Directions: a.frame.directions, Lo: a.region.Lo, Hi: a.region.Hi, Tree: renumber(a.tree)})
	}
	return p
}
