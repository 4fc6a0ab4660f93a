package certificate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/rnn/bounds"
)

// ErrInvalid is returned for a proof that does not prove its claim.
var ErrInvalid = errors.New("the proof does not hold")

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// Check returns nil if p proves c. It also returns how many sets it stepped.
func Check(ctx context.Context, c *Claim, p *Proof, threads int) (steps int64, err error) {
	frames, err := readFrames(ctx, c, p)
	if err != nil {
		return 0, err
	}
	errs := make([]error, len(p.Anchors)+1)
	var next, total atomic.Int64
	var workers sync.WaitGroup
	for range max(1, threads) {
		workers.Go(func() {
			k := &checker{Judge: c.NewJudge(), claim: c, proof: p, frames: frames, plain: c.Network.Box(), sets: make([]bounds.Set, MaxDepth+1)}
			for i := int(next.Add(1)) - 1; i < len(errs); i = int(next.Add(1)) - 1 {
				errs[i] = k.root(ctx, i)
			}
			total.Add(k.Steps)
		})
	}
	workers.Wait()
	return total.Load(), cmp.Or(errs...)
}

func readFrames(ctx context.Context, c *Claim, p *Proof) ([]*bounds.Frame, error) {
	if p.Claim != c.Digest() {
		return nil, invalid("it was made for another spec, domain or alphabet")
	}
	frames := make([]*bounds.Frame, len(p.Anchors))
	for i, a := range p.Anchors {
		if a.State < 0 || int(a.State) >= c.Demand.States() {
			return nil, invalid("anchor %d has no state", i)
		}
		err := ctx.Err()
		if err != nil {
			return nil, err
		}
		if frames[i], err = c.Network.NewFrame(a.Directions, a.Duals); err != nil {
			return nil, invalid("anchor %d: %v", i, err)
		}
		// A region must hold itself, which rules out NaN.
		r := bounds.Region{Lo: a.Lo, Hi: a.Hi}
		if n := frames[i].Bounds(); len(a.Lo) != n || len(a.Hi) != n || !r.Contains(r) {
			return nil, invalid("anchor %d is not a region of this network", i)
		}
	}
	return frames, nil
}

type checker struct {
	*Judge
	claim  *Claim
	proof  *Proof
	frames []*bounds.Frame
	plain  *bounds.Frame
	// sets has the set at each depth of the path being followed.
	sets          []bounds.Set
	box, enclosed bounds.Region
	rest          Tree
}

// root checks the tree of anchor i or, past the last, of the start.
func (k *checker) root(ctx context.Context, i int) error {
	if i < len(k.proof.Anchors) {
		a := k.proof.Anchors[i]
		k.rest = a.Tree
		return k.leave(ctx, a.State, k.frames[i], bounds.Region{Lo: slices.Clone(a.Lo), Hi: slices.Clone(a.Hi)}, 0)
	}
	if k.rest = k.proof.Start; !k.Begin(&k.sets[0]) || !k.Holds(&k.sets[0], dfa.Start) {
		return invalid("the empty word's class is not shown to be right")
	}
	if node, err := k.next(ctx, 0); err != nil || node != Expand {
		return cmp.Or(err, errNoStep)
	}
	return k.expand(ctx, dfa.Start, 0)
}

var errNoStep = invalid("a tree reaches an anchor without a step, which the induction needs")

// next takes a node off the tree.
func (k *checker) next(ctx context.Context, depth int) (int32, error) {
	if len(k.rest.Nodes) == 0 || depth >= MaxDepth {
		return 0, invalid("a branch never reaches an anchor")
	}
	node := k.rest.Nodes[0]
	k.rest.Nodes = k.rest.Nodes[1:]
	return node, ctx.Err()
}

// leave checks what follows from a part of an anchor's region.
func (k *checker) leave(ctx context.Context, q dfa.State, f *bounds.Frame, r bounds.Region, depth int) error {
	switch node, err := k.next(ctx, depth); {
	case err != nil:
		return err
	case node == Split:
		return k.split(r, func() error { return k.leave(ctx, q, f, r, depth+1) })
	case node != Expand:
		return errNoStep
	case !k.Open(&k.sets[depth], f, r):
		return nil
	}
	return k.expand(ctx, q, depth)
}

// expand checks what follows the set at a depth on each symbol.
func (k *checker) expand(ctx context.Context, q dfa.State, depth int) error {
	for s := range dfa.Symbol(k.claim.Demand.Alphabet().Size()) {
		to, set := k.claim.Demand.Next(q, s), &k.sets[depth+1]
		if !k.claim.Open[to] {
			continue
		}
		if !k.Advance(set, &k.sets[depth], s) || !k.Holds(set, to) {
			return invalid("a set's class is not shown to be right")
		}
		node, err := k.next(ctx, depth+1)
		if err == nil && node == Expand {
			err = k.expand(ctx, to, depth+1)
		} else if err == nil {
			k.Enclose(sized(&k.box, k.plain), k.plain, set)
			err = k.land(ctx, node, set, to, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// land checks that anchors hold the part of a set that is within k.box.
func (k *checker) land(ctx context.Context, node int32, set *bounds.Set, q dfa.State, depth int) error {
	if node == Split {
		return k.split(k.box, func() error {
			node, err := k.next(ctx, depth+1)
			if err != nil {
				return err
			}
			return k.land(ctx, node, set, q, depth+1)
		})
	}
	if node >= 0 && int(node) < len(k.proof.Anchors) && k.proof.Anchors[node].State == q {
		a, f := k.proof.Anchors[node], k.frames[node]
		if r := sized(&k.enclosed, f); len(r.Lo) > len(k.box.Lo) {
			k.Enclose(r, f, set)
		}
		copy(k.enclosed.Lo, k.box.Lo)
		if copy(k.enclosed.Hi, k.box.Hi); (bounds.Region{Lo: a.Lo, Hi: a.Hi}).Contains(k.enclosed) {
			return nil
		}
	}
	return invalid("a set does not lie inside anchor %d", node)
}

// split narrows r to each side of the next level in turn, and leaves it as it was.
func (k *checker) split(r bounds.Region, visit func() error) error {
	if len(k.rest.Axes) == 0 || len(k.rest.Levels) == 0 {
		return invalid("a split has no place")
	}
	axis, level := int(k.rest.Axes[0]), k.rest.Levels[0]
	k.rest.Axes, k.rest.Levels = k.rest.Axes[1:], k.rest.Levels[1:]
	if axis < 0 || axis >= len(r.Lo) || !(r.Lo[axis] <= level && level <= r.Hi[axis]) {
		return invalid("a split is outside its region")
	}
	for _, end := range []*float32{&r.Hi[axis], &r.Lo[axis]} {
		whole := *end
		*end = level
		err := visit()
		if *end = whole; err != nil {
			return err
		}
	}
	return nil
}

// sized gives a region room for a frame's bounds.
func sized(r *bounds.Region, f *bounds.Frame) bounds.Region {
	n := f.Bounds()
	r.Lo, r.Hi = slices.Grow(r.Lo[:0], n)[:n], slices.Grow(r.Hi[:0], n)[:n]
	return *r
}
