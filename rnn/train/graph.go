package train

import (
	"math/rand/v2"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
)

// maxValues bounds the states kept at once. A larger batch runs in parts.
const maxValues = 1 << 21

// graph runs a network forwards over a batch, a layer at a time, keeping what
// it needs to run the gradient backwards.
type graph struct {
	def, grad rnn.Definition
	opts      Options
	linears   []*linear
	layers    []*layer
	head      *head
	layout    layout
	examples  []Example
	// state has each row's state after its step, and dState the gradient there.
	state, dState buffer
	// input has the first layer's input for each distinct id.
	input, dInput buffer
	cohesion      cohesion
}

func newGraph(isa kernel.ISA, def, grad rnn.Definition, opts Options) *graph {
	g := &graph{def: def, grad: grad, opts: opts}
	connect := func(w, dw rnn.Matrix, bias, dBias []float32) *linear {
		g.linears = append(g.linears, newLinear(isa, w, dw, bias, dBias))
		return g.linears[len(g.linears)-1]
	}
	inputs, offset := def.Inputs, 0
	if def.Embedding.Data != nil {
		inputs = def.Embedding.Cols
	}
	for i, l := range def.Layers {
		g.layers = append(g.layers, newLayer(isa, l, grad.Layers[i], inputs, offset, connect))
		inputs, offset = l.Units, offset+l.StateSize()
	}
	g.head = newHead(def, grad, opts, connect)
	return g
}

// connector makes a linear map that the graph packs and collects from.
type connector func(w, dw rnn.Matrix, bias, dBias []float32) *linear

// run fills in the gradient of the mean loss, unless rng is nil: then it only
// measures.
func (g *graph) run(batch []Example, rng *rand.Rand) Stats {
	for _, l := range g.linears {
		l.pack()
	}
	g.examples = g.examples[:0]
	steps := 0
	for _, e := range batch {
		e = unmasked(e, g.def.Masked)
		g.examples, steps = append(g.examples, e), steps+len(e.IDs)
	}
	slices.SortStableFunc(g.examples, func(a, b Example) int { return len(b.IDs) - len(a.IDs) })

	var total Stats
	size := g.def.StateSize()
	for rest := g.examples; len(rest) > 0; {
		n, rows := 1, len(rest[0].IDs)
		for ; n < len(rest) && rows+len(rest[n].IDs) <= maxValues/max(size, 64); n++ {
			rows += len(rest[n].IDs)
		}
		g.layout.arrange(rest[:n], g.def)
		g.dState.zero(rows+1, size)
		g.forward(rng)
		stats := g.head.run(g.layout.targets, &g.state, &g.dState, 1/float64(len(batch)), rng != nil)
		if g.opts.Cohesion > 0 && rows > 0 {
			stats.Loss += g.cohesion.penalize(g.layout.groups[:rows], &g.state, &g.dState, g.opts.Cohesion/float64(steps))
		}
		if rng != nil && rows > 0 {
			g.backward()
		}
		total.Loss, total.Wrong, rest = total.Loss+stats.Loss, total.Wrong+stats.Wrong, rest[n:]
	}
	if rng != nil {
		for _, l := range g.linears {
			l.deliver()
		}
	}
	return total
}

func (g *graph) forward(rng *rand.Rand) {
	p := &g.layout
	g.state.reserve(p.rows+1, g.def.StateSize())
	copy(g.state.row(p.rows), g.def.Start())
	if p.rows == 0 {
		return
	}
	g.input.zero(len(p.ids), g.layers[0].inputs)
	for i, id := range p.ids {
		if g.def.Embedding.Data != nil {
			copy(g.input.row(i), g.def.Embedding.Row(int(id)))
		} else {
			g.input.row(i)[id] = 1
		}
	}
	var disturb func([]float32)
	if rng != nil && g.opts.Noise > 0 {
		disturb = func(state []float32) { addNoise(state, rng, float32(g.opts.Noise)) }
	}
	for i, l := range g.layers {
		l.forward(p, g.source(i), g.state.From(l.offset), disturb)
	}
}

func (g *graph) backward() {
	p := &g.layout
	g.dInput.zero(len(p.ids), g.input.cols)
	for i, l := range slices.Backward(g.layers) {
		l.backward(p, g.source(i), g.state.From(l.offset), g.dState.From(l.offset))
	}
	if g.def.Embedding.Data != nil {
		for i, id := range p.ids {
			add(g.grad.Embedding.Row(int(id)), g.dInput.row(i))
		}
	}
}

// source is a layer's input: row index[i] of x feeds row i of the layout.
type source struct {
	// dx has no data if nothing needs it.
	x, dx kernel.Rows
	rows  int
	index []int32
	// shared says that a row of x may feed many.
	shared bool
}

func (g *graph) source(layer int) source {
	p := &g.layout
	if layer > 0 {
		below := g.layers[layer-1].offset
		return source{x: g.state.From(below), dx: g.dState.From(below), rows: p.rows, index: p.count}
	}
	s := source{x: g.input.Rows, rows: len(p.ids), index: p.index, shared: true}
	if g.def.Embedding.Data != nil {
		s.dx = g.dInput.Rows
	}
	return s
}

func addNoise(state []float32, rng *rand.Rand, most float32) {
	var bits uint64
	scale := most / 128
	for j := range state {
		if j%8 == 0 {
			bits = rng.Uint64()
		}
		state[j] += float32((float32(int8(bits)) + 0.5) * scale)
		bits >>= 8
	}
}
