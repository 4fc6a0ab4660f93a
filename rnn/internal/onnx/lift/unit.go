package lift

import (
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/expr"
)

// unit is one coordinate of a layer at one step, taken apart.
type unit struct {
	cell      rnn.Cell
	gate, act rnn.Activation
	// sums feed its nonlinearities: one for Elman; z, n for a GRU; i, f, g, o
	// for an LSTM.
	sums []expr.Value
	// flipped says that a GRU's z weighs the candidate, not the old state.
	flipped bool
	// carried is a GRU's previous h or an LSTM's previous c; memory is its new c.
	carried, memory expr.Value
}

func (l lifter) unit(h expr.Value) (unit, bool) {
	l.Budget.Spend(16)
	if sum, act, ok := l.activation(h); ok {
		return unit{cell: rnn.Elman, act: act, sums: []expr.Value{sum}}, true
	}
	if u, ok := l.lstm(h); ok {
		return u, true
	}
	return l.gru(h)
}

// activation matches the functions that a cell can apply.
func (l lifter) activation(v expr.Value) (sum expr.Value, act rnn.Activation, ok bool) {
	switch n := l.Node(v); {
	case n.Op == expr.Tanh:
		return n.A, rnn.Activation{Func: rnn.Tanh}, true
	case n.Op == expr.Sigmoid:
		return n.A, rnn.Activation{Func: rnn.Sigmoid}, true
	case n.Op == expr.Max && n.B == expr.Zero:
		return n.A, rnn.Activation{Func: rnn.ReLU}, true
	case n.Op == expr.Max && n.A == expr.Zero:
		return n.B, rnn.Activation{Func: rnn.ReLU}, true
	}
	return 0, act, false
}

// clamp matches x held between two finite bounds.
func (l lifter) clamp(v expr.Value) (x expr.Value, low, high float64, ok bool) {
	low, high = math.Inf(-1), math.Inf(1)
	for n := l.Node(v); n.Op == expr.Max || n.Op == expr.Min; n = l.Node(v) {
		inner, bound := n.A, n.B
		if inner.Known() {
			inner, bound = bound, inner
		}
		if !bound.Known() {
			break
		}
		l.Budget.Spend(1)
		if v = inner; n.Op == expr.Max {
			low = max(low, bound.Float())
		} else {
			high = min(high, bound.Float())
		}
	}
	return v, low, high, low < high && !math.IsInf(high-low, 0)
}

// gate matches a sigmoid or a hard sigmoid, however that is scaled.
func (l lifter) gate(v expr.Value) (sum expr.Value, gate rnn.Activation, ok bool) {
	if n := l.Node(v); n.Op == expr.Sigmoid {
		return n.A, rnn.Activation{Func: rnn.Sigmoid}, true
	}
	clamped, alpha, beta := l.Strip(v)
	sum, low, high, ok := l.clamp(clamped)
	if !ok || !near(float64(alpha*low)+beta, 0) || !near(float64(alpha*high)+beta, 1) {
		return 0, gate, false
	}
	if x, scale, offset, ok := l.Node(sum).Scaled(); ok && scale == 1 && near(beta+float64(alpha*offset), 0.5) {
		sum, beta = x, 0.5
	}
	if x, scale, offset, ok := l.Node(sum).Scaled(); ok && alpha == 1 && offset == 0 && scale > 0 {
		sum, alpha = x, scale
	}
	return sum, rnn.Activation{Func: rnn.HardSigmoid, Alpha: float32(alpha), Beta: float32(beta)}, true
}

// near allows for constants that were rounded to float32.
func near(x, y float64) bool { return math.Abs(x-y) <= 2e-7*max(1, math.Abs(y)) }

// gated matches a gate times a value that passes the test.
func (l lifter) gated(v expr.Value, test func(expr.Value) bool) (sum expr.Value, gate rnn.Activation, other expr.Value, ok bool) {
	if n := l.Node(v); n.IsProduct() {
		for _, pair := range [][2]expr.Value{{n.A, n.B}, {n.B, n.A}} {
			if sum, gate, ok = l.gate(pair[0]); ok && l.Node(pair[0]).Last == n.Last && test(pair[1]) {
				return sum, gate, pair[1], true
			}
		}
	}
	return 0, gate, 0, false
}

// memory matches an LSTM's c = f*previous + i*g.
func (l lifter) memory(c expr.Value) (u unit, ok bool) {
	n := l.Node(c)
	if n.Op != expr.Add {
		return u, false
	}
	earlier := func(v expr.Value) bool { return l.Node(v).Last < n.Last }
	candidate := func(v expr.Value) bool { _, _, ok := l.activation(v); return ok && !earlier(v) }
	for _, pair := range [][2]expr.Value{{n.A, n.B}, {n.B, n.A}} {
		f, forgetGate, previous, kept := l.gated(pair[0], earlier)
		i, inputGate, added, adds := l.gated(pair[1], candidate)
		if kept && adds && forgetGate == inputGate {
			g, act, _ := l.activation(added)
			return unit{cell: rnn.LSTM, gate: inputGate, act: act, sums: []expr.Value{i, f, g}, carried: previous, memory: c}, true
		}
	}
	return u, false
}

// lstm matches h = o*act(c).
func (l lifter) lstm(h expr.Value) (u unit, ok bool) {
	o, gate, _, ok := l.gated(h, func(v expr.Value) bool {
		c, act, found := l.activation(v)
		if found {
			u, found = l.memory(c)
		}
		return found && u.act == act && l.Node(c).Last == l.Node(h).Last
	})
	u.sums = append(u.sums, o)
	return u, ok && gate == u.gate
}

// gru matches h = (1-z)*n + z*previous, in whatever way it is rearranged: two
// polynomials this small that agree at two unrelated points are the same.
func (l lifter) gru(h expr.Value) (u unit, ok bool) {
	node := l.Node(h)
	if !node.IsSum() || !l.Node(node.A).IsProduct() && !l.Node(node.B).IsProduct() {
		return u, false
	}
	leaves := l.leaves(h)
	i := slices.IndexFunc(leaves, func(v expr.Value) bool { return l.Node(v).Last < node.Last })
	if len(leaves) != 3 || i < 0 {
		return u, false
	}
	previous := leaves[i]
	leaves = slices.Delete(leaves, i, i+1)
	for _, pair := range [][2]expr.Value{{leaves[0], leaves[1]}, {leaves[1], leaves[0]}} {
		z, gate, isGate := l.gate(pair[0])
		n, act, isAct := l.activation(pair[1])
		plain, flipped := isGate && isAct, isGate && isAct && (gate.Func == rnn.Sigmoid || gate.Beta == 0.5)
		for _, at := range [][3]float64{{1 / math.E, math.Phi, -math.Pi}, {math.Sqrt2, -math.Ln2, math.SqrtPi}} {
			got := l.polynomial(h, func(v expr.Value) float64 { return at[slices.Index([]expr.Value{pair[0], pair[1], previous}, v)] })
			plain = plain && math.Abs(got-(at[1]+at[0]*(at[2]-at[1]))) < 1e-12
			flipped = flipped && math.Abs(got-(at[2]+at[0]*(at[1]-at[2]))) < 1e-12
		}
		if plain || flipped {
			return unit{cell: rnn.GRU, gate: gate, act: act, sums: []expr.Value{z, n}, flipped: flipped, carried: previous}, true
		}
	}
	return u, false
}

// polynomial evaluates the sums and products at the top of v, down to gates,
// other functions and earlier steps. It is NaN if they are more than a cell has.
func (l lifter) polynomial(v expr.Value, leaf func(expr.Value) float64) float64 {
	step, fuel := l.Node(v).Last, 8
	var value func(expr.Value) float64
	value = func(v expr.Value) float64 {
		n := l.Node(v)
		if v.Known() {
			return v.Float()
		}
		if _, _, gate := l.gate(v); gate || n.Last < step || n.Op != expr.Add && n.Op != expr.Sub && n.Op != expr.Mul {
			return leaf(v)
		}
		if fuel--; fuel < 0 {
			return math.NaN()
		}
		return n.Op.Compute(value(n.A), value(n.B))
	}
	return value(v)
}

func (l lifter) leaves(v expr.Value) []expr.Value {
	var leaves []expr.Value
	l.polynomial(v, func(leaf expr.Value) float64 {
		if !slices.Contains(leaves, leaf) {
			leaves = append(leaves, leaf)
		}
		return 0
	})
	return leaves
}

// acrossSteps matches a value of one step times a value from before it.
func (l lifter) acrossSteps(v expr.Value) (now, before expr.Value, ok bool) {
	n := l.Node(v)
	now, before = n.A, n.B
	if l.Node(now).Last < l.Node(before).Last {
		now, before = before, now
	}
	return now, before, n.IsProduct() && l.Node(before).Last < n.Last
}

// expansion stops at states and at the first layer's input.
func (l lifter) expansion(step int32) *expr.Expansion {
	return &expr.Expansion{Pool: l.Pool, Step: step, Stop: func(v expr.Value, inVector bool) bool {
		if n := l.Node(v); n.PerSymbol() {
			// After one symbol, a GRU's state is a sum that has lost its shape.
			return inVector && (n.Last == step || n.IsSum())
		}
		_, state := l.gru(v)
		if !state {
			_, state = l.memory(v)
		}
		return state
	}}
}
