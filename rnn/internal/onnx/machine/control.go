package machine

import (
	"slices"

	"github.com/rnncheck/rnncheck/rnn/internal/onnx/expr"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/graph"
)

// body returns a subgraph. It can name any outer value, so the call is no
// longer static whatever its inputs.
func (c *call) body(name string) *graph.Graph {
	c.static = false
	g := c.attribute(name).Graph
	if g == nil {
		misfit("it has no %s", name)
	}
	return g
}

// varying returns t without its claim to be the same whenever a node sees it.
func varying(t *Tensor) *Tensor {
	if t == nil {
		misfit("an input is missing")
	}
	v := *t
	v.static, v.flipped = false, nil
	return &v
}

// Varying returns an output in a form that can be an input of the next run.
func (t *Tensor) Varying() *Tensor { return varying(t) }

func (c *call) varyingAll(tensors []*Tensor) []*Tensor {
	c.pool.Budget.Spend(16 * int64(len(tensors)))
	out := make([]*Tensor, len(tensors))
	for i, t := range tensors {
		out[i] = varying(t)
	}
	return out
}

func (c *call) holds(t *Tensor) bool {
	v := c.scalar(t)
	if !v.Known() {
		refuse("the word's symbols decide a branch or the end of a loop")
	}
	return v != expr.Zero
}

func (c *call) branch() []*Tensor {
	g, otherwise := c.body("then_branch"), c.body("else_branch")
	if !c.holds(c.input(0)) {
		g = otherwise
	}
	return c.varyingAll(c.enter(g, c.scope, nil))
}

// iteration is the running state of a Loop or a Scan.
type iteration struct {
	*call
	// carried holds the carried values after the last few rounds, latest last.
	carried   [][]*Tensor
	collected [][]*Tensor
}

func (c *call) iterate(start []*Tensor, outputs int) *iteration {
	if outputs < len(start) {
		misfit("its body has too few outputs")
	}
	return &iteration{c, [][]*Tensor{c.varyingAll(start)}, make([][]*Tensor, outputs-len(start))}
}

func (it *iteration) state() []*Tensor { return it.carried[len(it.carried)-1] }

func (it *iteration) advance(outputs []*Tensor) {
	n := len(it.state())
	it.carried = append(it.carried, it.varyingAll(outputs[:n]))
	for i, t := range outputs[n:] {
		it.collected[i] = append(it.collected[i], t)
	}
	if len(it.carried) == 3 {
		if it.trace != nil {
			it.checkCounters()
		}
		it.carried = it.carried[1:]
	}
}

// checkCounters makes sure that a carried value that does not depend on the
// symbols moves by the same amount each round, as a [Trace] assumes.
func (it *iteration) checkCounters() {
	for i, t := range it.carried[2] {
		a, b := it.carried[0][i].Data, it.carried[1][i].Data
		if len(a) != len(t.Data) || len(b) != len(t.Data) {
			continue
		}
		it.pool.Budget.SpendProducts(1, len(a))
		for j, v := range t.Data {
			if a[j].Known() && b[j].Known() && v.Known() && v.Float()-b[j].Float() != b[j].Float()-a[j].Float() {
				refuse("it carries a value that changes with the position in the word")
			}
		}
	}
}

func (c *call) loop() []*Tensor {
	g, trips, going := c.body("body"), endless, true
	if t := c.optional(0); t != nil {
		trips = c.index(c.scalar(t))
	}
	if t := c.optional(1); t != nil {
		going = c.holds(t)
	}
	it, round := c.iterate(c.in[min(2, len(c.in)):], len(g.Outputs)-1), 0
	for ; going && round < trips; round++ {
		counter := &Tensor{Type: graph.Int64, Data: []expr.Value{expr.Int(round)}}
		inputs := append([]*Tensor{counter, {Type: graph.Bool, Data: []expr.Value{expr.One}}}, it.state()...)
		outputs := c.enter(g, c.scope, inputs)
		going = c.optional(1) == nil || c.holds(outputs[0])
		it.advance(outputs[1:])
	}
	c.noteMargins(round, trips-round)
	results := it.state()
	for _, parts := range it.collected {
		results = append(results, c.stack(parts, 0))
	}
	return results
}

func (c *call) scan() []*Tensor {
	g, states := c.body("body"), len(c.in)-c.int("num_scan_inputs", 0)
	if states < 0 || states >= len(c.in) || c.model.Opset < 9 {
		misfit("it scans no input, or is from before opset 9")
	}
	setting := func(name string) func(int) int {
		list := c.ints(name, noInput)
		return func(i int) int {
			if i < len(list) {
				return list[i]
			}
			return 0
		}
	}
	inAxis, inReversed := setting("scan_input_axes"), setting("scan_input_directions")
	outAxis, outReversed := setting("scan_output_axes"), setting("scan_output_directions")
	scanned := make([][]*Tensor, len(c.in)-states)
	for i := range scanned {
		scanned[i] = c.unstack(c.input(states+i), inAxis(i))
		if len(scanned[i]) != len(scanned[0]) {
			misfit("its inputs differ in length")
		}
		if inReversed(i) != 0 {
			slices.Reverse(scanned[i])
		}
	}
	it := c.iterate(c.in[:states], len(g.Outputs))
	for round := range scanned[0] {
		inputs := slices.Clone(it.state())
		for _, parts := range scanned {
			inputs = append(inputs, varying(parts[round]))
		}
		it.advance(c.enter(g, c.scope, inputs))
	}
	results := it.state()
	for i, parts := range it.collected {
		if outReversed(i) != 0 {
			slices.Reverse(parts)
		}
		results = append(results, c.stack(parts, outAxis(i)))
	}
	return results
}

func (c *call) unstack(t *Tensor, axis int) []*Tensor {
	axis = axisOf(axis, len(t.Dims))
	c.pool.Budget.Spend(64 * int64(t.Dims[axis]))
	parts := make([]*Tensor, t.Dims[axis])
	for i := range parts {
		parts[i] = c.at(t, axis, i)
	}
	return parts
}
