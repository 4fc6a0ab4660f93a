package rnn

import (
	"fmt"

	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
)

// Stepper runs batches of states in float32. A batch is its states end to
// end. A Stepper holds scratch space, so each goroutine needs its own.
//
// States and scores never hold a denormal, which becomes zero. NaN and
// infinities pass through as IEEE arithmetic has them.
type Stepper struct {
	net *Network
	// Each has a row for every word of a block.
	input, recurrent, embedded, products, saved kernel.Rows
	stages                                      [2]kernel.Rows
}

// NewStepper returns a Stepper for n.
func (n *Network) NewStepper() *Stepper {
	var sums, products, embedded, saved int
	for _, l := range n.layers {
		sums = max(sums, l.width)
		if l.cell == SecondOrder {
			products = max(products, l.inputs*l.units)
		}
		if l.candidate != nil {
			products = max(products, l.units)
			sums = max(sums, l.width+kernel.Padding)
		}
	}
	if n.table.Data == nil {
		embedded = n.layers[0].inputs
	}
	if n.masked != nil {
		saved = n.stateSize
	}
	rows := func(cols int) kernel.Rows { return kernel.NewRows(n.block, cols) }
	return &Stepper{
		net: n, input: rows(sums), recurrent: rows(sums), embedded: rows(embedded), products: rows(products),
		saved: rows(saved), stages: [2]kernel.Rows{rows(n.head.widest), rows(n.head.widest)},
	}
}

// Step writes to row i of dst the state that follows row i of src on ids[i].
// dst is src itself or does not overlap it. Step panics if either is too
// short, or if an id is not one of the network's.
func (s *Stepper) Step(dst, src []float32, ids []int32) {
	n := s.net
	if need := len(ids) * n.stateSize; len(dst) < need || len(src) < need {
		panic(fmt.Sprintf("rnn: %d ids need %d state values, but dst has %d and src %d", len(ids), need, len(dst), len(src)))
	}
	for _, id := range ids {
		if id < 0 || int(id) >= n.def.Inputs {
			panic(fmt.Sprintf("rnn: id %d is not one of the %d input ids", id, n.def.Inputs))
		}
	}
	for at := 0; at < len(ids); at += n.block {
		s.stepBlock(
			kernel.Rows{Data: dst[at*n.stateSize:], Stride: n.stateSize},
			kernel.Rows{Data: src[at*n.stateSize:], Stride: n.stateSize},
			ids[at:min(at+n.block, len(ids))],
		)
	}
}

func (s *Stepper) stepBlock(dst, src kernel.Rows, ids []int32) {
	n := s.net
	if n.masked != nil {
		s.copyMasked(s.saved, src, ids)
	}
	x := s.embedded
	if n.table.Data == nil {
		for i, id := range ids {
			copy(x.Below(i).Data, n.def.Embedding.Row(int(id)))
		}
	}
	for i := range n.layers {
		l := &n.layers[i]
		input, index := n.table, ids
		if i > 0 || n.table.Data == nil {
			input, index = s.input, n.count[:len(ids)]
			l.input.Product(input, x, len(ids))
		}
		next, h := dst.From(l.offset), src.From(l.offset)
		if l.cell == SecondOrder {
			s.secondOrder(l, x, h, ids)
		} else {
			l.recurrent.Product(s.recurrent, h, len(ids))
		}
		s.update(l, next, h, input, index)
		x = next
	}
	if n.masked != nil {
		s.copyMasked(dst, s.saved, ids)
	}
}

func (s *Stepper) copyMasked(dst, src kernel.Rows, ids []int32) {
	for i, id := range ids {
		if s.net.masked[id] {
			copy(dst.Below(i).Data, src.Row(i, s.net.stateSize))
		}
	}
}

// update finishes a layer's step from the input's sums, row index[i] for word
// i, and the recurrent sums, which the gates' values then replace.
func (s *Stepper) update(l *layer, next, h, input kernel.Rows, index []int32) {
	sums, n, count := s.recurrent, l.units, s.net.count[:len(index)]
	switch l.cell {
	case Elman, SecondOrder:
		l.act.Activate(index, next, input, sums)
	case GRU:
		l.gate.Gate(index, sums, input, sums)
		reset := sums
		if l.candidate != nil {
			l.reset.Scale(count, s.products, h, reset)
			l.candidate.Product(sums.From(2*n), s.products, len(index))
			reset = s.net.ones
		}
		l.act.Blend(index, next, input.From(2*n), sums.From(2*n), reset, sums.From(n), h)
	case LSTM:
		l.gate.Gate(index, sums, input, sums)
		l.act.Accumulate(index, next.From(n), input.From(3*n), sums.From(3*n), sums, sums.From(n), h.From(n))
		l.act.Scale(count, next, next.From(n), sums.From(2*n))
	}
}

// secondOrder sets the recurrent sums of a second-order layer.
func (s *Stepper) secondOrder(l *layer, x, h kernel.Rows, ids []int32) {
	if l.perID != nil {
		for start, end := 0, 1; start < len(ids); end++ {
			if end == len(ids) || ids[end] != ids[start] {
				l.perID[ids[start]].Product(s.recurrent.Below(start), h.Below(start), end-start)
				start = end
			}
		}
		return
	}
	for i, id := range ids {
		var input []float32
		if l.offset == 0 {
			input = s.net.def.Embedding.Row(int(id))
		} else {
			input = x.Row(i, l.inputs)
		}
		state := h.Row(i, l.units)
		for k, weight := range input {
			row := s.products.Below(i).Data[k*l.units:][:len(state)]
			for j, v := range state {
				row[j] = weight * v
			}
		}
	}
	l.recurrent.Product(s.recurrent, s.products, len(ids))
}
