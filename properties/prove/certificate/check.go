package certificate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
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
	frames, err := readFrames(c, p)
	if err != nil {
		return 0, err
	}
	errs := make([]error, len(p.Anchors)+1)
	var next, total atomic.Int64
	var workers sync.WaitGroup
	for range max(1, threads) {
		workers.Go(func() {
			k := &checker{Judge: c.NewJudge(), claim: c, proof: p, frames: frames, sets: make([]bounds.Set, MaxDepth+1)}
			for i := int(next.Add(1)) - 1; i < len(errs); i = int(next.Add(1)) - 1 {
				errs[i] = k.root(ctx, i)
			}
			total.Add(k.Steps)
		})
	}
	workers.Wait()
	return total.Load(), cmp.Or(errs...)
}

func readFrames(c *Claim, p *Proof) ([]*bounds.Frame, error) {
	if p.Claim != c.Digest() {
		return nil, invalid("it was made for another spec, domain or alphabet")
	}
	frames := make([]*bounds.Frame, len(p.Anchors))
	for i, a := range p.Anchors {
		if a.State < 0 || int(a.State) >= c.Demand.States() {
			return nil, invalid("anchor %d has no state", i)
		}
		var err error
		if frames[i], err = c.Network.NewFrame(a.Directions); err != nil {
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
	// sets has the set at each depth of the path being followed.
	sets     []bounds.Set
	enclosed bounds.Region
	rest     Tree
}

// root checks the tree of anchor i or, past the last, of the start.
func (k *checker) root(ctx context.Context, i int) error {
	q := dfa.Start
	if k.rest = k.proof.Start; i < len(k.proof.Anchors) {
		a := k.proof.Anchors[i]
		q, k.rest = a.State, a.Tree
		k.Open(&k.sets[0], k.frames[i], bounds.Region{Lo: a.Lo, Hi: a.Hi})
	} else if !k.Begin(&k.sets[0]) || !k.Holds(&k.sets[0], q) {
		return invalid("the empty word's class is not shown to be right")
	}
	return k.node(ctx, q, 0, false)
}

// node checks the set at a depth. The induction needs a step before an anchor,
// and stepped says that there has been one.
func (k *checker) node(ctx context.Context, q dfa.State, depth int, stepped bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(k.rest.Nodes) == 0 || depth == MaxDepth {
		return invalid("a branch never reaches an anchor")
	}
	node := k.rest.Nodes[0]
	switch k.rest.Nodes = k.rest.Nodes[1:]; {
	case node == Expand:
		return k.expand(ctx, q, depth)
	case node == Split:
		return k.split(ctx, q, depth, stepped)
	case !stepped || !k.inside(&k.sets[depth], q, int(node)):
		return invalid("a set does not lie inside anchor %d", node)
	}
	return nil
}

func (k *checker) expand(ctx context.Context, q dfa.State, depth int) error {
	for s := range dfa.Symbol(k.claim.Demand.Alphabet().Size()) {
		to, set := k.claim.Demand.Next(q, s), &k.sets[depth+1]
		if !k.claim.Open[to] {
			continue
		}
		if !k.Advance(set, &k.sets[depth], s) || !k.Holds(set, to) {
			return invalid("a set's class is not shown to be right")
		}
		if err := k.node(ctx, to, depth+1, true); err != nil {
			return err
		}
	}
	return nil
}

func (k *checker) split(ctx context.Context, q dfa.State, depth int, stepped bool) error {
	if len(k.rest.Axes) == 0 || len(k.rest.Levels) == 0 {
		return invalid("a split has no place")
	}
	axis, level := int(k.rest.Axes[0]), k.rest.Levels[0]
	k.rest.Axes, k.rest.Levels = k.rest.Axes[1:], k.rest.Levels[1:]
	if axis < 0 || axis >= k.claim.Network.Size() || !(math.Abs(float64(level)) < 1e9) {
		return invalid("a split is outside this network's states")
	}
	for _, upper := range []bool{false, true} {
		if k.Part(&k.sets[depth+1], &k.sets[depth], axis, level, upper) {
			if err := k.node(ctx, q, depth+1, stepped); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *checker) inside(set *bounds.Set, q dfa.State, anchor int) bool {
	if anchor < 0 || anchor >= len(k.proof.Anchors) || k.proof.Anchors[anchor].State != q {
		return false
	}
	a := k.proof.Anchors[anchor]
	k.enclosed.Lo, k.enclosed.Hi = slices.Grow(k.enclosed.Lo[:0], len(a.Lo))[:len(a.Lo)], slices.Grow(k.enclosed.Hi[:0], len(a.Lo))[:len(a.Lo)]
	k.Enclose(k.enclosed, k.frames[anchor], set)
	return bounds.Region{Lo: a.Lo, Hi: a.Hi}.Contains(k.enclosed)
}
