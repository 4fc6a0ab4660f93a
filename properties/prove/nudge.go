package prove

import (
	"cmp"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
)

// nudge is how far a coordinate is moved to see what depends on it.
const nudge = 0.03

// nudging is a hidden state, and then a copy with each coordinate moved by a little.
type nudging struct {
	states, by []float32
}

func (sp *space) nudged(x []float32) nudging {
	g := nudging{slices.Repeat(x, sp.size+1), make([]float32, sp.size)}
	for j, v := range x {
		if g.by[j] = nudge * max(1, v/steady, -v/steady); v > 0 {
			g.by[j] = -g.by[j]
		}
		g.states[(j+1)*sp.size+j] += g.by[j]
	}
	for point := range slices.Chunk(g.states, sp.size) {
		sp.network.State(point)
	}
	return g
}

// slope is how far entry k of the state has moved, for each unit of a nudge to j.
func (g nudging) slope(k, j int) float32 {
	return (g.states[(j+1)*len(g.by)+k] - g.states[k]) / g.by[j]
}

// effect is how far the outputs, less one, have moved for each unit of a nudge to j.
func (sp *space) effect(g nudging, j, except int) float32 {
	var sum float32
	for k, y := range g.states[(j+1)*sp.size:][:sp.size] {
		if d := y - g.states[k]; !sp.cell[k] && k != except {
			sum += float32(d * d)
		}
	}
	if !(sum < 1e4) {
		sum = 1e4
	}
	return root(sum) / max(g.by[j], -g.by[j])
}

// advance steps a nudging on a symbol, into dst.
func (p *prover) advance(dst []float32, g nudging, s dfa.Symbol) nudging {
	p.runner.Step(dst, g.states, slices.Repeat([]dfa.Symbol{s}, len(g.by)+1))
	return nudging{dst, g.by}
}

const probeSteps = 10

// probe is what nudges to one point do over probeSteps symbols: the most that each
// coordinate moves the others, and the least share of its nudge that it keeps.
type probe struct {
	point, effect, kept []float32
}

// probes tries up to most of the points.
func (p *prover) probes(points [][]float32, most int) []probe {
	sp, probes := p.space, make([]probe, min(len(points), most))
	for i := range probes {
		x := points[i*len(points)/len(probes)]
		g, effect, kept := sp.nudged(x), make([]float32, sp.size), slices.Repeat([]float32{1}, sp.size)
		for t := range probeSteps {
			// One probe in two repeats a symbol, since units are slowest then.
			pick := uint64(i / 2)
			if i%2 == 1 {
				pick = mixed(uint64(i), t) >> 8
			}
			g = p.advance(g.states, g, dfa.Symbol(pick%uint64(p.Demand.Alphabet().Size())))
			for j := range effect {
				effect[j], kept[j] = max(effect[j], sp.effect(g, j, j)), min(kept[j], g.slope(j, j))
			}
		}
		probes[i] = probe{x, effect, kept}
	}
	return probes
}

// influence is how much each coordinate moves the others, for each of its units.
func (sp *space) influence(probes []probe) []float32 {
	weights := make([]float32, sp.size)
	for j := range weights {
		for _, x := range probes {
			w := sp.perUnit(j, x.point[j], x.effect[j])
			weights[j] += float32(w*w) / float32(len(probes))
		}
		weights[j] = root(weights[j])
	}
	return weights
}

// foresee returns the nudgings that move most over the next few symbols from a
// point: every one after the first symbol, and then the worst at each length.
func (p *prover) foresee(x []float32) (worst []nudging) {
	const lookAhead, width, faded = 8, 4, 0.05
	type branch struct {
		nudging
		moved float32
	}
	sp, size := p.space, p.Demand.Alphabet().Size()
	beam := []branch{{sp.nudged(x), infinity}}
	for depth := 0; depth < lookAhead && beam[0].moved > faded; depth++ {
		next := make([]branch, min(width, len(beam)*size))
		for i := range next {
			from := beam[i/size].nudging
			next[i].nudging = p.advance(make([]float32, len(from.states)), from, dfa.Symbol((i+depth*width)%size))
			for j := range x {
				e := sp.effect(next[i].nudging, j, -1)
				next[i].moved += float32(e * e)
			}
		}
		slices.SortStableFunc(next, func(a, b branch) int { return cmp.Compare(b.moved, a.moved) })
		for i, b := range next {
			if i == 0 || depth == 0 {
				worst = append(worst, b.nudging)
			}
		}
		beam = next
	}
	return worst
}
