package prove

import (
	"cmp"
	"context"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/properties/prove/certificate"
)

// attempt grows anchors, none much larger than their chart's scale, until every branch from
// each ends inside one.
type attempt struct {
	*prover
	// halvings is how many times over a region may be halved.
	halvings    int
	charts      []*chart
	stages      []int
	start       *anchor
	anchors     []*anchor
	queue       []*anchor
	nearSamples finder[[]float32]
	// strays counts the anchors that are near no sample.
	strays int
	// It has taken steps for this many unrollings.
	unrolled int
	steps    int64
}

// pastShare is how many past steps count as one to come.
const pastShare = 8

// backlog is the steps that the queue will take. It counts past work a little, so
// that an attempt that creeps yields at last.
func (t *attempt) backlog() int64 {
	return t.steps*int64(len(t.queue))/int64(t.unrolled+1) + t.steps/pastShare
}

// next returns a batch from the head of the queue. States that lead to others come first, and then
// the anchors that were unrolled least, so that little is done on what will yet change.
func (t *attempt) next() []*anchor {
	slices.SortStableFunc(t.queue, func(a, b *anchor) int {
		return cmp.Or(t.stages[b.state]-t.stages[a.state], a.visits-b.visits)
	})
	first, n := t.queue[0], 1
	for n < min(batch, (len(t.queue)+1)/2) && t.stages[t.queue[n].state] == t.stages[first.state] && t.queue[n].visits <= first.visits+1 {
		n++
	}
	return t.queue[:n]
}

// advance unrolls one batch within that many steps. It returns errTooLoose, and
// perhaps a word near the cause, if the scale is too coarse.
func (t *attempt) advance(ctx context.Context, steps int64) (dfa.Word, error) {
	work := t.next()
	results := make([]*unrolling, len(work))
	t.each(len(work), func(w *worker, i int) { results[i] = t.unroll(ctx, w, work[i], steps/int64(len(work))) })
	if slices.Contains(results, nil) {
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
		t.adopt(ctx, a, trails[i], results[i])
	}
	// Anchors far from every real state breed more of their kind. Slabs are too many
	// for the samples to fill, and bound the breeding anyway.
	if !t.charts[work[0].state].gridded && t.strays > 32+len(t.anchors)*3/5 {
		return nil, errTooLoose
	}
	return nil, nil
}

// adopt gives each loose end of an unrolling an anchor. One that is cut short
// leaves its own anchor dirty.
func (t *attempt) adopt(ctx context.Context, a *anchor, before *trail, u *unrolling) {
	a.visits++
	for _, e := range u.loose {
		if e.host == nil && t.spend(ctx, 0) != nil {
			u.lost = true
			break
		}
		holder := t.place(e, before)
		if !u.lost {
			u.tree.Nodes[e.at] = holder.number
		}
	}
	for _, set := range u.kept {
		spareSets.Put(set)
	}
	// One that feeds itself runs on until it is still, ahead of all that it leads to.
	if a.dirty && slices.ContainsFunc(u.loose, func(e end) bool { return e.host == a }) {
		a.visits--
	}
	if a.tree, a.coarse = u.tree, u.coarse; u.lost {
		t.soil(a)
	}
}

// place returns an anchor that holds a loose end: one that does already, or one
// that grows to, or a new one.
func (t *attempt) place(e end, before *trail) *anchor {
	w, c, a, r := t.workers[0], t.charts[e.state], e.host, e.region
	if a == nil {
		s := c.sight(w, e.set, e.region)
		if a = cmp.Or(s.holder, s.host); a == nil {
			a = &anchor{number: int32(len(t.anchors)), state: e.state, coarse: infinity}
			if t.anchors = append(t.anchors, a); !t.found(a, e.set, e.region) {
				t.strays++
			}
		}
		r = w.enclose(a.frame, e.set, e.region)
	}
	if a.trail != nil && a.region.Contains(r) {
		return a
	}
	c.grow(a, r)
	if a.trail == nil || before.length() < maxWord {
		a.trail = before.then(e.path)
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
		p.Anchors = append(p.Anchors, certificate.Anchor{State: a.state, Directions: a.frame.directions, Duals: a.frame.duals, Lo: a.region.Lo, Hi: a.region.Hi, Tree: renumber(a.tree)})
	}
	return p
}
