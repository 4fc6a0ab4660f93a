package prove

import (
	"cmp"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/rnn/bounds"
)

const (
	// nudge is how far, in units, a coordinate is moved to see what depends on it.
	nudge = 0.03
	// leastWeight keeps a region from growing long where nothing depends on it yet.
	leastWeight = 0.2
)

// nudged returns a state, and then a copy with each coordinate moved.
func (sp *space) nudged(x []float32) []float32 {
	states := slices.Repeat(x, sp.size+1)
	for j, v := range x {
		by := float32(nudge)
		if v > 0 {
			by = -by
		}
		states[(j+1)*sp.size+j] = sp.value(j, sp.unit(j, v)+by)
	}
	return states
}

// effect is how far a nudge has moved the outputs, less one, for each unit of the nudge.
func (sp *space) effect(states []float32, nudgedAt, except int) float32 {
	var sum float32
	for k, y := range states[(nudgedAt+1)*sp.size:][:sp.size] {
		if d := y - states[k]; !sp.cell[k] && k != except {
			sum += float32(d * d)
		}
	}
	if !(sum < 1e4) {
		sum = 1e4
	}
	return root(sum) / nudge
}

// temper returns how much each coordinate moves the others, on average near some
// states, and whether it is slow: whether a nudge to it can last for many steps.
func (p *prover) temper(points [][]float32) (influence []float32, slow []bool) {
	const steps, lasting = 10, 0.75
	sp := p.space
	n, probes := sp.size, min(len(points), max(4, 1024/sp.size))
	influence, slow = make([]float32, n), make([]bool, n)
	symbols, most := make([]dfa.Symbol, n+1), make([]float32, n)
	for i := range probes {
		states := sp.nudged(points[i*len(points)/probes])
		clear(most)
		for t := range steps {
			// One probe in two repeats a symbol, since units are slowest then.
			pick := uint64(i / 2)
			if i%2 == 1 {
				pick = mixed(uint64(i), t) >> 8
			}
			for k := range symbols {
				symbols[k] = dfa.Symbol(pick % uint64(p.Demand.Alphabet().Size()))
			}
			p.runner.Step(states, states, symbols)
			for j := range most {
				most[j] = max(most[j], sp.effect(states, j, j))
			}
		}
		for j := range n {
			influence[j] += float32(most[j]*most[j]) / float32(probes)
			left := sp.unit(j, states[(j+1)*n+j]) - sp.unit(j, states[j])
			if points[i*len(points)/probes][j] > 0 {
				left = -left
			}
			slow[j] = slow[j] || left > lasting*nudge
		}
	}
	for j := range influence {
		influence[j] = root(influence[j])
	}
	return influence, slow
}

// weigh returns the most that each coordinate moves the outputs, over the next few
// symbols from a box's centre. A region sized by these weights is thin where the
// network is about to stretch it. Slow coordinates weigh nothing: slabs bound them.
func (p *prover) weigh(box bounds.Region, slow []bool) []float32 {
	const lookAhead, width, faded = 5, 8, 0.2
	type branch struct {
		states []float32
		effect float32
	}
	sp, size := p.space, p.Demand.Alphabet().Size()
	weights, symbols := make([]float32, sp.size), make([]dfa.Symbol, sp.size+1)
	beam := []branch{{states: sp.nudged(sp.point(box))}}
	for depth := range lookAhead {
		var next []branch
		for i := range min(width, len(beam)*size) {
			for k := range symbols {
				symbols[k] = dfa.Symbol((i + depth*width) % size)
			}
			b := branch{states: make([]float32, len(beam[0].states))}
			p.runner.Step(b.states, beam[i/size].states, symbols)
			for j := range weights {
				if !slow[j] {
					e := sp.effect(b.states, j, -1)
					weights[j], b.effect = max(weights[j], e, leastWeight), max(b.effect, e)
				}
			}
			if b.effect > faded {
				next = append(next, b)
			}
		}
		slices.SortStableFunc(next, func(a, b branch) int { return cmp.Compare(b.effect, a.effect) })
		beam = next
	}
	return weights
}
