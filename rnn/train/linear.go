package train

import (
	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
)

// chunk is how many rows go into one product of a weight gradient. It fixes
// the order of that sum, so it must not depend on the machine.
const chunk = 128

// linear is y = Wx + bias over rows, with its derivatives.
type linear struct {
	w, dw       rnn.Matrix
	bias, dBias []float32
	// forward is W packed, transposed is its transpose, and outputs takes a
	// chunk of dy.
	forward, transposed, outputs *kernel.Weights
	// inputs takes the transpose of a chunk of x, above a row of ones that
	// gives the bias's gradient. sum is the transpose of the gradient.
	inputs, part, sum kernel.Rows
}

func newLinear(isa kernel.ISA, w, dw rnn.Matrix, bias, dBias []float32) *linear {
	l := &linear{
		w: w, dw: dw, bias: bias, dBias: dBias,
		forward: isa.Blank(w.Rows, w.Cols), transposed: isa.Blank(w.Cols, w.Rows), outputs: isa.Blank(w.Rows, chunk),
		inputs: kernel.NewRows(w.Cols+1, chunk), part: kernel.NewRows(w.Cols+1, w.Rows), sum: kernel.NewRows(w.Cols+1, w.Rows),
	}
	for i := range chunk {
		l.inputs.Row(w.Cols, chunk)[i] = 1
	}
	return l
}

// pack must follow every change to the weights.
func (l *linear) pack() {
	w := kernel.Rows{Data: l.w.Data, Stride: l.w.Cols}
	l.forward.FillRows(w, l.w.Rows, l.bias)
	l.transposed.FillColumns(w, l.w.Cols, l.w.Rows)
}

// accumulate adds what n rows contribute to the weights' gradient.
func (l *linear) accumulate(x, dy kernel.Rows, n int) {
	in, out := l.w.Cols, l.w.Rows
	for at := 0; at < n; at += chunk {
		depth := min(chunk, n-at)
		for i := range depth {
			column, stride := l.inputs.Data[i:], l.inputs.Stride
			for k, v := range x.Row(at+i, in) {
				column[k*stride] = v
			}
		}
		l.outputs.FillColumns(dy.Below(at), out, depth)
		l.outputs.Product(l.part, l.inputs, in+1)
		for k := range in + 1 {
			add(l.sum.Row(k, out), l.part.Row(k, out))
		}
	}
}

// deliver moves the accumulated gradient to where the optimizer reads it.
func (l *linear) deliver() {
	for j := range l.w.Rows {
		row := l.dw.Row(j)
		for k := range row {
			row[k] = l.sum.Data[k*l.sum.Stride+j]
		}
	}
	copy(l.dBias, l.sum.Row(l.w.Cols, l.w.Rows))
	clear(l.sum.Data)
}

// buffer is rows that grow on demand and keep nothing when they do.
type buffer struct {
	kernel.Rows
	rows, cols int
}

func (b *buffer) reserve(rows, cols int) {
	if rows > b.rows || cols != b.cols {
		b.rows, b.cols = rows+rows/4, cols
		b.Rows = kernel.NewRows(b.rows, cols)
	}
}

// zero reserves rows and clears them.
func (b *buffer) zero(rows, cols int) {
	b.reserve(rows, cols)
	clear(b.Data[:rows*b.Stride])
}

func (b *buffer) row(i int) []float32 { return b.Row(i, b.cols) }
