package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/rnn/bounds"
)

const (
	// maxLevelBytes bounds the memory of the sets between two merges.
	maxLevelBytes = 1 << 28
	// strideLeaves bounds the sets that one region becomes between two merges.
	strideLeaves = 16
	maxLevel     = 1 << 20
	// levelChunk is how many regions are unrolled between two looks at the budget.
	levelChunk = 128
)

// trail is a word that shares its prefixes with others.
type trail struct {
	before *trail
	last   dfa.Word
}

func (t *trail) word() dfa.Word {
	var parts []dfa.Word
	for ; t != nil; t = t.before {
		parts = append(parts, t.last)
	}
	slices.Reverse(parts)
	return dfa.Concat(parts...)
}

// piece is a region that holds some of the states at one length, and a word that reaches it.
type piece struct {
	state  dfa.State
	region bounds.Region
	trail  *trail
	frame  frame
	// set is kept from the end of a stride until the merge.
	set *bounds.Set
}

// mergeLevels makes passes that keep more and more regions apart.
func (p *prover) mergeLevels(ctx context.Context) error {
	size := p.Demand.Alphabet().Size()
	for p.width = max(p.width, 4); p.out.Length < min(p.Enough, p.wrong-1, maxLevel); p.width *= 2 {
		// More steps between merges lose less to them, and leave room for fewer regions.
		stride, leaves := 1, size
		for leaves*max(2, size) <= min(strideLeaves, 2*p.width) {
			stride, leaves = stride+1, leaves*max(2, size)
		}
		// A set has a row of generators for each coordinate and step, and rows are padded.
		bytes := int64(p.width*leaves) * int64(4*(stride+3)*p.space.size*(p.space.size+16))
		if bytes > maxLevelBytes || p.Memory > 0 && bytes > p.Memory {
			return nil
		}
		length, stop, err := p.pass(ctx, p.width, stride)
		if length > p.out.Length {
			p.out.Length, p.out.Method = length, ByLevels
		}
		if length == p.out.Length && length < p.Enough {
			p.explain(length, stop, err)
		}
		if errors.Is(err, errSpent) {
			return nil
		} else if err != nil && !errors.Is(err, errFault) {
			return err
		}
	}
	return nil
}

func (p *prover) explain(length int, stop dfa.Word, err error) {
	why := "the bounds grew too loose at " + p.show(stop)
	if err != nil {
		why = err.Error()
	}
	p.out.Stopped = fmt.Sprintf("Merging sets stopped after length %d: %s.", length, why)
	if p.noInvariant != "" {
		p.out.Stopped = p.noInvariant + ". " + p.out.Stopped
	}
}

// pass returns the length that it proved, and a word near where it failed.
func (p *prover) pass(ctx context.Context, width, stride int) (length int, stop dfa.Word, err error) {
	w := p.workers[0]
	if !w.Begin(&w.sets[0]) || !w.Holds(&w.sets[0], dfa.Start) {
		p.wrong = 0
		return -1, nil, errFault
	}
	f := p.space.plain
	pieces := []piece{{region: f.region(), frame: f}}
	w.Enclose(pieces[0].region, f.Frame, &w.sets[0])
	for goal := min(p.Enough, p.wrong-1, maxLevel); length < goal && len(pieces) > 0; {
		depth := min(stride, goal-length)
		var next []piece
		var failures []dfa.Word
		for chunk := range slices.Chunk(pieces, levelChunk) {
			if err := p.spend(ctx, int64(len(next)/8)); err != nil {
				return length, nil, err
			}
			fans := make([]fan, len(chunk))
			p.each(len(chunk), func(w *worker, i int) {
				fans[i] = fan{prover: p, w: w, from: chunk[i], depth: depth}
				w.Open(&w.sets[0], chunk[i].frame.Frame, chunk[i].region)
				fans[i].spread(ctx, chunk[i].state, nil)
			})
			for _, f := range fans {
				next, depth = append(next, f.ends...), min(depth, f.depth)
				if f.failure != nil && len(failures) < 16 {
					failures = append(failures, dfa.Concat(f.from.trail.word(), f.failure))
				}
			}
		}
		if ctx.Err() != nil {
			return length, nil, errSpent
		}
		if length += depth; len(failures) > 0 {
			return length, slices.MinFunc(failures, dfa.Compare), p.follow(ctx, failures...)
		}
		pieces = p.merge(next, width)
	}
	if len(pieces) == 0 {
		length = min(p.Enough, maxLevel)
	}
	return length, nil, nil
}

// fan follows every word of some depth from one piece. A failure lowers the depth
// to the last that is still sound.
type fan struct {
	*prover
	w       *worker
	from    piece
	depth   int
	ends    []piece
	failure dfa.Word
}

func (f *fan) spread(ctx context.Context, q dfa.State, path dfa.Word) {
	for s := range dfa.Symbol(f.Demand.Alphabet().Size()) {
		to, set := f.Demand.Next(q, s), &f.w.sets[len(path)+1]
		if !f.Open[to] || len(path) >= f.depth || ctx.Err() != nil {
			continue
		}
		switch next := dfa.Concat(path, dfa.Word{s}); {
		case !f.w.Advance(set, &f.w.sets[len(path)], s) || !f.w.Holds(set, to):
			f.depth, f.failure = len(path), next
		case len(next) < f.depth:
			f.spread(ctx, to, next)
		default:
			frame := f.space.plain
			end := piece{to, frame.region(), &trail{f.from.trail, next}, frame, set.Clone()}
			f.w.Enclose(end.region, frame.Frame, set)
			f.ends = append(f.ends, end)
		}
	}
}

// group is pieces of one state that are to become one.
type group struct {
	members []piece
	whole   piece
	// loss is how much larger the whole is than its largest member.
	loss float32
}

// merge returns about width pieces that hold all of these. It starts from one
// for each state, and splits the groups that lose most.
func (p *prover) merge(pieces []piece, width int) []piece {
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.state, b.state) })
	var groups []group
	for len(pieces) > 0 {
		end := 1
		for end < len(pieces) && pieces[end].state == pieces[0].state {
			end++
		}
		groups, pieces = append(groups, p.gather(pieces[:end])), pieces[end:]
	}
	for len(groups) < width {
		slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.loss, a.loss) })
		count := 0
		for count < min(len(groups), width-len(groups)) && groups[count].loss > max(1e-6, float32(groups[0].loss/2)) {
			count++
		}
		if count == 0 {
			break
		}
		halves := make([]group, count)
		p.each(count, func(_ *worker, i int) { groups[i], halves[i] = p.halve(groups[i]) })
		groups = append(groups, halves...)
	}
	merged := make([]piece, len(groups))
	p.each(len(groups), func(w *worker, i int) { merged[i] = p.enclose(w, groups[i]) })
	return merged
}

// enclose bounds a group along its own principal axes too, if that is tighter.
func (p *prover) enclose(w *worker, g group) piece {
	whole, sets := g.whole, make([]*bounds.Set, len(g.members))
	for i, m := range g.members {
		sets[i] = m.set
	}
	whole.set = nil
	f := p.space.shape(p.Network, whole.region, sets)
	turned, each := f.region(), f.region()
	w.Enclose(turned, f.Frame, sets[0])
	for _, set := range sets[1:] {
		w.Enclose(each, f.Frame, set)
		hull(turned, each)
	}
	if p.space.thinner(f, turned) {
		whole.frame, whole.region = f, turned
	}
	return whole
}

func (p *prover) gather(members []piece) group {
	g := group{members: members, whole: members[0]}
	g.whole.region = cloneRegion(g.whole.region)
	for _, m := range members[1:] {
		hull(g.whole.region, m.region)
	}
	if len(members) > 1 {
		g.loss = p.space.span(p.space.plain, g.whole.region, g.whole.region)
	}
	return g
}

// halve splits a group at the middle of the axis along which its members spread most.
func (p *prover) halve(g group) (group, group) {
	f := p.space.plain
	middle := func(m piece, j int) float32 {
		if j < p.space.size && p.space.cell[j] && !f.turned[j] {
			return squash(m.region.Lo[j]) + squash(m.region.Hi[j])
		}
		return m.region.Lo[j] + m.region.Hi[j]
	}
	low, high := make([]float32, f.Bounds()), make([]float32, f.Bounds())
	for i, m := range g.members {
		for j := range low {
			if x := middle(m, j); i == 0 {
				low[j], high[j] = x, x
			} else if x < low[j] {
				low[j] = x
			} else if x > high[j] {
				high[j] = x
			}
		}
	}
	axis := 0
	for j := range low {
		if high[j]-low[j] > high[axis]-low[axis] {
			axis = j
		}
	}
	cut := 0
	for i, m := range g.members {
		if x := middle(m, axis); x-low[axis] < high[axis]-x {
			g.members[cut], g.members[i] = m, g.members[cut]
			cut++
		}
	}
	if cut == 0 || cut == len(g.members) {
		cut = len(g.members) / 2
	}
	return p.gather(g.members[:cut]), p.gather(g.members[cut:])
}
