package machine

import (
	"slices"
	"strings"

	"github.com/rnncheck/rnncheck/rnn/internal/onnx/expr"
)

// cell is an RNN, GRU or LSTM node's weights and settings. Its blocks are in
// ONNX's order: z, r, h for a GRU and i, o, f, c for an LSTM.
type cell struct {
	*call
	units             int
	w, r, bw, br      *Tensor
	activations       []func(*Tensor) *Tensor
	linearBeforeReset bool
}

// recurrent runs the operator step by step, as the standard writes it.
func (c *call) recurrent() []*Tensor {
	k, x, batchFirst := c.newCell(), c.input(0), c.int("layout", 0) != 0
	if len(x.Dims) != 3 || len(x.Data) == 0 {
		misfit("its input has the shape %v", x.Dims)
	}
	if batchFirst {
		x = c.permute(x, 1, 0, 2)
	}
	steps, batch := x.Dims[0], x.Dims[1]
	lengths := c.lengths(steps, batch)
	state := []*Tensor{k.start(5, batch), k.start(6, batch)}
	outputs := make([]*Tensor, steps)
	for t := range steps {
		c.pool.Budget.Spend(8 * callUnits)
		next := k.step(c.at(x, 0, t), state[0], state[1])
		outputs[t] = k.keepEnded(next[0], nil, lengths, t)
		for i := range next {
			state[i] = k.keepEnded(next[i], state[i], lengths, t)
		}
	}
	if batchFirst {
		return []*Tensor{c.stack(outputs, 1).reshaped(batch, steps, 1, k.units), c.stack(state[:1], 1), c.stack(state[1:], 1)}
	}
	return []*Tensor{c.stack(outputs, 0).reshaped(steps, 1, batch, k.units), c.stack(state[:1], 0), c.stack(state[1:], 0)}
}

func (c *call) newCell() *cell {
	switch direction := c.text("direction", "forward"); {
	case direction == "reverse":
		refuse("it reads the word in reverse")
	case direction != "forward":
		refuse("it is bidirectional")
	case c.attribute("clip") != noAttribute:
		refuse("it has a clip attribute, which limits its gates' inputs")
	case c.int("input_forget", 0) != 0:
		refuse("it has input_forget set, which couples two gates")
	}
	if p := c.optional(7); p != nil && slices.ContainsFunc(p.Data, func(v expr.Value) bool { return v != expr.Zero }) {
		refuse("it has peepholes")
	}
	c.ignore("output_sequence")
	gates, w, r := map[string]int{"RNN": 1, "GRU": 3, "LSTM": 4}[c.node.Op], c.input(1), c.input(2)
	if len(w.Dims) != 3 || len(r.Dims) != 3 || len(r.Data) == 0 || r.Dims[1] != gates*r.Dims[2] || c.int("hidden_size", r.Dims[2]) != r.Dims[2] {
		misfit("its weights have the shapes %v and %v", w.Dims, r.Dims)
	}
	rows := r.Dims[1]
	k := &cell{call: c, units: r.Dims[2], w: w.reshaped(rows, w.Dims[2]), r: r.reshaped(rows, r.Dims[2])}
	k.linearBeforeReset = c.node.Op == "GRU" && c.int("linear_before_reset", 0) != 0
	bias := c.optional(3)
	if bias == nil {
		bias = c.zeros(w.Type, 2*rows)
	}
	bias = bias.reshaped(2, rows)
	k.bw, k.br = c.at(bias, 0, 0), c.at(bias, 0, 1)
	k.readActivations()
	return k
}

func (k *cell) readActivations() {
	names := map[string][]string{"RNN": {"Tanh"}, "GRU": {"Sigmoid", "Tanh"}, "LSTM": {"Sigmoid", "Tanh", "Tanh"}}[k.node.Op]
	if given := k.attribute("activations").Strings; len(given) >= len(names) {
		names = given[:len(names)]
	} else if len(given) > 0 {
		misfit("it names %d activations and needs %d", len(given), len(names))
	}
	// Only the activations that have parameters take from these lists.
	alphas, betas := k.attribute("activation_alpha").Numbers, k.attribute("activation_beta").Numbers
	take := func(list *[]float64, otherwise float64) float64 {
		if len(*list) > 0 {
			otherwise, *list = (*list)[0], (*list)[1:]
		}
		return otherwise
	}
	for _, name := range names {
		op, plain := map[string]expr.Op{"tanh": expr.Tanh, "sigmoid": expr.Sigmoid, "relu": expr.Max}[strings.ToLower(name)]
		switch {
		case plain:
			k.activations = append(k.activations, func(t *Tensor) *Tensor { return k.apply(op, t, constant(0)) })
		case strings.EqualFold(name, "HardSigmoid"):
			alpha, beta := take(&alphas, hardSigmoidAlpha), take(&betas, 0.5)
			k.activations = append(k.activations, func(t *Tensor) *Tensor { return k.hardSigmoid(t, alpha, beta) })
		default:
			refuse("it has the custom activation %.40q", name)
		}
	}
}

func (c *call) lengths(steps, batch int) []int {
	lengths := slices.Repeat([]int{steps}, batch)
	if t := c.optional(4); t != nil {
		for i, v := range t.reshaped(batch).Data {
			if v != expr.Foreign {
				lengths[i] = c.position(expr.Int(c.index(v)), steps+1)
			}
		}
	}
	return lengths
}

func (k *cell) start(input, batch int) *Tensor {
	if t := k.optional(input); t != nil {
		return t.reshaped(batch, k.units)
	}
	return k.zeros(k.w.Type, batch, k.units)
}

// keepEnded returns next, but with old, or zeros, in the rows that have ended.
func (k *cell) keepEnded(next, old *Tensor, lengths []int, t int) *Tensor {
	if t < slices.Min(lengths) {
		return next
	}
	out := k.clone(next)
	for i := range out.Data {
		if t >= lengths[i/k.units] {
			if out.Data[i] = expr.Zero; old != nil {
				out.Data[i] = old.Data[i]
			}
		}
	}
	return out
}

// affine applies one gate's block of the weights and bias.
func (k *cell) affine(x, weights, bias *Tensor, gate int) *Tensor {
	block := k.cut(weights, 0, gate*k.units, k.units)
	block.static = weights.static
	return k.apply(expr.Add, k.rowProducts(x, block), k.cut(bias, 0, gate*k.units, k.units))
}

func (k *cell) step(x, h, c *Tensor) []*Tensor {
	add := func(a, b *Tensor) *Tensor { return k.apply(expr.Add, a, b) }
	mul := func(a, b *Tensor) *Tensor { return k.apply(expr.Mul, a, b) }
	sum := func(gate int, h *Tensor) *Tensor {
		return add(k.affine(x, k.w, k.bw, gate), k.affine(h, k.r, k.br, gate))
	}
	f := k.activations
	switch k.node.Op {
	case "RNN":
		return []*Tensor{f[0](sum(0, h))}
	case "GRU":
		z, r := f[0](sum(0, h)), f[0](sum(1, h))
		var candidate *Tensor
		if k.linearBeforeReset {
			candidate = f[1](add(k.affine(x, k.w, k.bw, 2), mul(r, k.affine(h, k.r, k.br, 2))))
		} else {
			candidate = f[1](sum(2, mul(r, h)))
		}
		return []*Tensor{add(mul(k.apply(expr.Sub, constant(1), z), candidate), mul(z, h))}
	default:
		c = add(mul(f[0](sum(2, h)), c), mul(f[0](sum(0, h)), f[1](sum(3, h))))
		return []*Tensor{mul(f[0](sum(1, h)), f[2](c)), c}
	}
}
