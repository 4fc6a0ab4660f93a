package lift

import (
	"iter"
	"math"
	"slices"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/onnx/expr"
)

const (
	// openingTolerance allows for an exporter's folding the start state into
	// the first step in float32.
	openingTolerance = 1e-5
	// openingProducts bounds the multiplications spent on trying ids.
	openingProducts = 1 << 23
)

// opening is a layer's first step, where the start state has been folded away.
type opening struct {
	lifter
	*layer
	// ref is the layer alone. On ids[i] it should reach states[i].
	ref    *rnn.Reference
	ids    []int32
	states [][]float64
	// graphIDs are the same ids as the graph knows them, and inputs has the
	// layer's input on each, unless that is one-hot.
	graphIDs []int32
	inputs   rnn.Matrix
}

// findStart gives each layer the start state from which it takes the graph's
// first step.
func (n *Network) findStart(def *rnn.Definition) {
	ids := n.trialIDs(def)
	states := make([][][]float64, len(def.Layers))
	for _, id := range ids {
		at := n.At(int(id))
		for i, l := range n.second {
			var state []float64
			for _, v := range slices.Concat(l.previousH, l.previousC) {
				state = append(state, at.Value(v))
			}
			states[i] = append(states[i], state)
		}
	}
	for i, l := range n.second {
		o := &opening{lifter: n.lifter, layer: l, ids: ids, states: states[i], graphIDs: ids}
		var inputs []float32
		for k, id := range ids {
			if i > 0 {
				inputs = append(inputs, narrow(states[i-1][k][:def.Layers[i-1].Units])...)
			} else if def.Embedding.Data != nil {
				inputs = append(inputs, def.Embedding.Row(int(id))...)
			}
		}
		o.isolate(inputs)
		start := o.find()
		def.Layers[i].StartH, def.Layers[i].StartC = unlessZero(start[:l.Units]), unlessZero(start[l.Units:])
	}
}

// trialIDs returns every id but the padding, or an even spread of too many.
func (n *Network) trialIDs(def *rnn.Definition) []int32 {
	weights := 0
	for _, l := range def.Layers {
		weights += len(l.W.Data) + len(l.R.Data) + 256*l.Units
	}
	count := min(n.ids, max(openingProducts/weights, 8))
	var ids []int32
	for i := range count {
		if id := int64(i) * int64(n.ids) / int64(count); int(id) != n.Padding {
			ids = append(ids, int32(id))
		}
	}
	if len(ids) == 0 {
		n.refuse(n.last[0].h[0], "takes no id but padding")
	}
	return ids
}

// isolate builds the layer alone, over the inputs or else over one-hot ids.
func (o *opening) isolate(inputs []float32) {
	def := rnn.Definition{Inputs: o.lifter.ids, Layers: []rnn.Layer{o.Layer}}
	if inputs != nil {
		def.Inputs = len(o.ids)
		def.Embedding = rnn.Matrix{Rows: def.Inputs, Cols: len(inputs) / def.Inputs, Data: inputs}
		o.inputs, o.ids = def.Embedding, make([]int32, def.Inputs)
		for i := range o.ids {
			o.ids[i] = int32(i)
		}
	}
	network, err := rnn.New(def)
	if err != nil {
		expr.Fail(err)
	}
	o.ref = network.Reference()
}

func (o *opening) find() []float32 {
	var c []float64
	for _, v := range o.previousC {
		c = append(c, o.carried(v, 1))
	}
	for h := range o.candidates() {
		for _, c := range [][]float64{c, make([]float64, len(c))} {
			if start := narrow(slices.Concat(h, c)); o.fits(start) {
				return start
			}
		}
	}
	o.refuse(o.previousH[0], "treats a word's first symbol unlike the rest")
	return nil
}

// candidates yields guesses at the start h, the exact ones first.
func (o *opening) candidates() iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		h := make([]float64, o.Units)
		if o.Cell == rnn.GRU {
			for j, v := range o.previousH {
				h[j] = 2 * o.carried(v, 0.5)
			}
			if !yield(h) {
				return
			}
		}
		vectors := slices.Clone(o.Multiplied)
		if o.Cell == rnn.SecondOrder {
			// There the start state is the known side of a product with the symbol's matrix.
			for _, b := range o.Blocks {
				vectors = append(vectors, b.Matrix)
			}
		}
		for _, vector := range vectors {
			if len(vector) != o.Units {
				continue
			}
			for j, v := range vector {
				h[j] = v.Float()
			}
			if !yield(h) {
				return
			}
		}
		if yield(make([]float64, o.Units)) && o.Cell != rnn.GRU {
			if h, ok := o.solve(); ok {
				yield(h)
			}
		}
	}
}

// carried evaluates a first state with its gates held and its candidate at
// zero, which leaves the start state's share.
func (o *opening) carried(v expr.Value, gates float64) float64 {
	return o.polynomial(v, func(leaf expr.Value) float64 {
		if _, _, ok := o.gate(leaf); ok {
			return gates
		}
		return 0
	})
}

func (o *opening) fits(start []float32) bool {
	wide := make([]float64, len(start))
	for i, x := range start {
		wide[i] = float64(x)
	}
	for i, id := range o.ids {
		o.Budget.SpendProducts(1, len(o.W.Data)+len(o.R.Data))
		for j, got := range o.ref.Step(wide, id) {
			if want := o.states[i][j]; !(math.Abs(got-want) <= openingTolerance*max(1, math.Abs(want))) {
				return false
			}
		}
	}
	return true
}

func narrow(wide []float64) []float32 {
	v := make([]float32, len(wide))
	for i, x := range wide {
		v[i] = float32(x)
	}
	return v
}

func unlessZero(v []float32) []float32 {
	if slices.ContainsFunc(v, func(x float32) bool { return x != 0 }) {
		return v
	}
	return nil
}
