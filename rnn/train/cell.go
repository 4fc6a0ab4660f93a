package train

import (
	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
)

// stepForward finishes the step whose rows begin at at, from in and rec.
func (l *layer) stepForward(next kernel.Rows, src source, at int, count []int32) {
	u, index := l.Units, src.index[at:at+len(count)]
	in, rec, value, before := l.in.Rows, l.rec.Below(at), l.value.Below(at), l.before.Below(at)
	switch l.Cell {
	case rnn.Elman:
		l.act.Activate(index, next, in, rec)
	case rnn.SecondOrder:
		for i, id := range index {
			l.mixBlocks(value.Row(i, u), src.x.Row(int(id), l.inputs), l.rec.row(at+i))
		}
		l.act.Activate(index, next, in, value)
	case rnn.GRU:
		l.gates.Gate(index, value, in, rec)
		if l.candidate != nil {
			l.identity.Scale(count, l.extra.Below(at), before, value)
			l.candidate.forward.Product(l.spare.Rows, l.extra.Below(at), len(count))
			l.act.Blend(index, next, in.From(2*u), l.spare.Rows, l.ones, value.From(u), before)
		} else {
			l.identity.Scale(count, l.spare.Rows, rec.From(2*u), value)
			l.act.Blend(index, next, in.From(2*u), rec.From(2*u), value, value.From(u), before)
		}
		l.act.Activate(index, value.From(2*u), in.From(2*u), l.spare.Rows)
	case rnn.LSTM:
		l.gates.Gate(index, value, in, rec)
		l.gate.Gate(index, value.From(3*u), in.From(3*u), rec.From(3*u))
		l.act.Activate(index, value.From(2*u), in.From(2*u), rec.From(2*u))
		l.identity.Accumulate(count, next.From(u), value.From(2*u), value, value.From(u), before.From(u))
		l.act.Activate(count, l.extra.Below(at), next.From(u), l.zeros)
		l.identity.Scale(count, next, l.extra.Below(at), value.From(3*u))
	}
}

// mixBlocks sets sum to br + the sum over k of x[k]*R_k h.
func (l *layer) mixBlocks(sum, x, blocks []float32) {
	clear(sum)
	copy(sum, l.BiasR)
	for k, weight := range x {
		if weight == 0 {
			continue
		}
		for j, v := range blocks[k*len(sum):][:len(sum)] {
			sum[j] += float32(weight * v)
		}
	}
}

// stepBackward fills in dIn and dRec for the n rows from at, and adds to
// dBefore all but what passes through rec.
func (l *layer) stepBackward(next, dNext, dBefore kernel.Rows, src source, at, n int) {
	u, size := l.Units, l.StateSize()
	for i := range n {
		row, d := at+i, dNext.Row(i, size)
		switch l.Cell {
		case rnn.Elman, rnn.SecondOrder:
			copy(l.dIn.row(row), d)
			chain(l.Activation, l.dIn.row(row), next.Row(i, u))
			if l.Cell == rnn.SecondOrder {
				l.unmixBlocks(row, src)
			}
		case rnn.GRU:
			l.unblend(row, d, dBefore.Row(i, u))
			if l.candidate == nil {
				l.unresetAfter(row)
			}
		case rnn.LSTM:
			l.unaccumulate(row, d, dBefore.Row(i, size)[u:])
		}
	}
	if l.candidate != nil {
		l.candidate.transposed.Product(l.spare.Rows, l.dIn.Below(at).From(2*u), n)
		for i := range n {
			l.unresetBefore(at+i, l.spare.row(i), dBefore.Row(i, u))
		}
	}
}

func (l *layer) unmixBlocks(row int, src source) {
	dSum, id := l.dIn.row(row), int(src.index[row])
	add(l.grad.BiasR, dSum)
	for k, weight := range src.x.Row(id, l.inputs) {
		dBlock := l.dRec.row(row)[k*l.Units:][:len(dSum)]
		for j, d := range dSum {
			dBlock[j] = weight * d
		}
		if src.dx.Data != nil {
			var dot float32
			for j, v := range l.rec.row(row)[k*l.Units:][:len(dSum)] {
				dot += float32(v * dSum[j])
			}
			src.dx.Row(id, l.inputs)[k] += dot
		}
	}
}

// unblend differentiates h' = (1-z)*n + z*h. The update gate's gradient is
// left at its value, to be chained with the reset gate's.
func (l *layer) unblend(row int, dh, dBefore []float32) {
	u := len(dh)
	value, dIn := l.value.row(row), l.dIn.row(row)
	z, fresh, h := value[u:][:u], value[2*u:][:u], l.before.row(row)[:u]
	dz, dFresh, dBefore := dIn[u:][:u], dIn[2*u:][:u], dBefore[:u]
	for j, d := range dh {
		d = flush(d)
		dz[j], dFresh[j] = d*(h[j]-fresh[j]), d*(1-z[j])
		dBefore[j] += float32(d * z[j])
	}
	chain(l.Activation, dFresh, fresh)
}

func (l *layer) unresetAfter(row int) {
	u := l.Units
	value, dIn, dRec := l.value.row(row), l.dIn.row(row), l.dRec.row(row)
	dFresh, r, rec := dIn[2*u:][:u], value[:u], l.rec.row(row)[2*u:][:u]
	dr, dCandidate := dIn[:u], dRec[2*u:][:u]
	for j, d := range dFresh {
		dr[j], dCandidate[j] = d*rec[j], d*r[j]
	}
	chain(l.Gate, dIn[:2*u], value)
	copy(dRec, dIn[:2*u])
}

// unresetBefore takes the gradient at r*h.
func (l *layer) unresetBefore(row int, dReset, dBefore []float32) {
	value, dIn, h := l.value.row(row), l.dIn.row(row), l.before.row(row)
	for j, d := range dReset {
		dIn[j] = d * h[j]
		dBefore[j] += float32(d * value[j])
	}
	chain(l.Gate, dIn[:2*l.Units], value)
}

// unaccumulate differentiates c' = f*c + i*g and h' = o*act(c').
func (l *layer) unaccumulate(row int, dState, dCell []float32) {
	u := len(dCell)
	value, dIn := l.value.row(row), l.dIn.row(row)
	input, forget, fresh, output := value[:u], value[u:][:u], value[2*u:][:u], value[3*u:][:u]
	dInput, dForget, dFresh, dOutput := dIn[:u], dIn[u:][:u], dIn[2*u:][:u], dIn[3*u:][:u]
	dh, dc, c, shown := dState[:u], dState[u:][:u], l.before.row(row)[u:][:u], l.extra.row(row)[:u]
	for j, d := range dh {
		d = flush(d)
		dOutput[j], dh[j] = d*shown[j], d*output[j]
	}
	chain(l.Activation, dh, shown)
	for j, d := range dh {
		d = flush(d + dc[j])
		dInput[j], dForget[j], dFresh[j] = d*fresh[j], d*c[j], d*input[j]
		dCell[j] += float32(d * forget[j])
	}
	chain(l.Gate, dIn[:2*u], value)
	chain(l.Activation, dFresh, fresh)
	chain(l.Gate, dOutput, output)
}
