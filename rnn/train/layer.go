package train

import (
	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
)

// layer is one recurrent layer, with what it keeps of each row's step.
type layer struct {
	rnn.Layer
	grad rnn.Layer
	// offset is where the layer's share of a state starts.
	inputs, offset, width int
	// candidate is a GRU's last block of R, apart, if the reset comes first.
	input, recurrent, candidate *linear
	gate, gates, act, identity  kernel.Pass

	// before is the state before the step, with its noise.
	before buffer
	// in is Wx + bw for each row of the source, and rec is Rh + br.
	in, rec buffer
	// value has the gates' and the candidate's values.
	value buffer
	// extra is an LSTM's act(c), or r*h in a GRU that resets first.
	extra buffer
	// dIn and dRec are the gradients at in and rec, a row for each step.
	dIn, dRec buffer
	// dBefore is the gradient at before, for one step, and spare holds products.
	dBefore, spare, dShared, dX buffer
	zeros, ones                 kernel.Rows
}

var kernelFuncs = map[rnn.Func]kernel.Func{
	rnn.Tanh: kernel.Tanh, rnn.Sigmoid: kernel.Sigmoid, rnn.ReLU: kernel.ReLU, rnn.HardSigmoid: kernel.HardSigmoid,
}

func newLayer(isa kernel.ISA, def, grad rnn.Layer, inputs, offset int, connect connector) *layer {
	n := def.Units
	l := &layer{Layer: def, grad: grad, inputs: inputs, offset: offset, width: def.Cell.Gates() * n}
	pass := func(a rnn.Activation, cols int) kernel.Pass {
		return kernel.Pass{ISA: isa, Func: kernelFuncs[a.Func], Alpha: a.Alpha, Beta: a.Beta, Cols: cols}
	}
	l.gate, l.gates, l.act = pass(def.Gate, n), pass(def.Gate, 2*n), pass(def.Activation, n)
	l.identity = kernel.Pass{ISA: isa, Func: kernel.Identity, Cols: n}
	l.zeros.Data, l.ones.Data = make([]float32, n), make([]float32, n)
	for j := range n {
		l.ones.Data[j] = 1
	}
	w, dw := def.W, grad.W
	if w.Data == nil {
		// The optimizer never sees these, so they stay zero.
		w = rnn.Matrix{Rows: n, Cols: inputs, Data: make([]float32, n*inputs)}
		dw = rnn.Matrix{Rows: n, Cols: inputs, Data: make([]float32, n*inputs)}
	}
	l.input = connect(w, dw, def.BiasW, grad.BiasW)
	block := func(from, to int) *linear {
		rows := func(m rnn.Matrix) rnn.Matrix {
			return rnn.Matrix{Rows: to - from, Cols: n, Data: m.Data[from*n : to*n]}
		}
		if def.BiasR == nil || def.Cell == rnn.SecondOrder {
			return connect(rows(def.R), rows(grad.R), nil, nil)
		}
		return connect(rows(def.R), rows(grad.R), def.BiasR[from:to], grad.BiasR[from:to])
	}
	if def.Cell == rnn.GRU && def.ResetBefore {
		l.recurrent, l.candidate = block(0, 2*n), block(2*n, 3*n)
	} else {
		l.recurrent = block(0, def.R.Rows)
	}
	return l
}

// forward fills in the layer's share of every row of state.
func (l *layer) forward(p *layout, src source, state kernel.Rows, disturb func([]float32)) {
	_, widest := p.step(0)
	l.before.reserve(p.rows, l.StateSize())
	l.in.reserve(src.rows, l.width)
	l.rec.reserve(p.rows, l.recurrent.w.Rows)
	l.value.reserve(p.rows, l.width)
	l.spare.reserve(widest, l.Units)
	if l.Cell == rnn.LSTM || l.candidate != nil {
		l.extra.reserve(p.rows, l.Units)
	}
	l.input.forward.Product(l.in.Rows, src.x, src.rows)
	previous := kernel.Rows{Data: state.Below(p.rows).Data}
	for t := range p.steps() {
		at, n := p.step(t)
		for i := range n {
			before := l.before.row(at + i)
			copy(before, previous.Below(i).Data)
			if disturb != nil {
				disturb(before)
			}
		}
		l.recurrent.forward.Product(l.rec.Below(at), l.before.Below(at), n)
		previous = state.Below(at)
		l.stepForward(previous, src, at, p.count[:n])
	}
}

// backward takes the gradient at the layer's share of state, completes it from
// the last step to the first, and passes it to the weights and the source.
func (l *layer) backward(p *layout, src source, state, dState kernel.Rows) {
	_, widest := p.step(0)
	l.dIn.reserve(p.rows, l.width)
	dRec := &l.dIn
	if l.Cell == rnn.SecondOrder || l.Cell == rnn.GRU && !l.ResetBefore {
		dRec = &l.dRec
		dRec.reserve(p.rows, l.rec.cols)
	}
	for t := p.steps() - 1; t >= 0; t-- {
		at, n := p.step(t)
		// The start state learns nothing, so the first step's share is dropped.
		var dBefore kernel.Rows
		if t > 0 {
			dBefore = dState.Below(p.starts[t-1])
		} else {
			l.dBefore.zero(widest, l.StateSize())
			dBefore = l.dBefore.Rows
		}
		l.stepBackward(state.Below(at), dState.Below(at), dBefore, src, at, n)
		if t > 0 {
			l.recurrent.transposed.Product(l.spare.Rows, dRec.Below(at), n)
			for i := range n {
				add(dBefore.Row(i, l.Units), l.spare.row(i))
			}
		}
	}
	l.recurrent.accumulate(l.before.Rows, dRec.Rows, p.rows)
	if l.candidate != nil {
		l.candidate.accumulate(l.extra.Rows, l.dIn.From(2*l.Units), p.rows)
	}
	l.backwardInput(p, src)
}

func (l *layer) backwardInput(p *layout, src source) {
	dIn := &l.dIn
	if src.shared {
		dIn = &l.dShared
		dIn.zero(src.rows, l.width)
		for row, i := range src.index[:p.rows] {
			add(dIn.row(int(i)), l.dIn.row(row))
		}
	}
	l.input.accumulate(src.x, dIn.Rows, src.rows)
	if src.dx.Data == nil {
		return
	}
	l.dX.reserve(src.rows, l.inputs)
	l.input.transposed.Product(l.dX.Rows, dIn.Rows, src.rows)
	for i := range src.rows {
		add(src.dx.Row(i, l.inputs), l.dX.row(i))
	}
}
