package kernel

import (
	"slices"
	"unsafe"
)

// Weights is a matrix and a bias, packed for one instruction set.
type Weights struct {
	isa   ISA
	depth int
	// strips counts the runs of one vector's worth of outputs. A strip holds
	// their weights on input 0, then on input 1, and so on.
	strips     int
	data, bias []float32
	// panels has, for each of tileHeights, the tiles in a row.
	panels [len(tileHeights)][]panel
	// deep says that a panel outgrows the first-level cache.
	deep bool
	// tall allows the tallest tiles. They suit a matrix too narrow to fill the
	// others, and a deep one, since they load the fewest weights.
	tall bool
	// limits, if set, clamp the finished sums.
	limits *[2]float32
}

// panel is width strips, from output col on.
type panel struct{ col, width int }

const firstLevelBytes = 32 << 10

// aheadStep is how many bytes a tile prefetches for every four terms, so that
// 64 words fetch the whole of the next panel.
const aheadStep = 96

// Pack packs a row of weights for each output, and a bias, which may be nil.
// A denormal weight, which would slow every product, becomes zero.
func (isa ISA) Pack(rows [][]float32, bias []float32) *Weights {
	g := geometries[isa]
	padded := roundUp(len(rows), g.lanes)
	w := &Weights{isa: isa, depth: len(rows[0]), strips: padded / g.lanes, bias: aligned(padded)}
	w.data = aligned(padded * w.depth)
	copy(w.bias, bias)
	for i, row := range rows {
		strip := w.data[i/g.lanes*g.lanes*w.depth+i%g.lanes:]
		for k, v := range row {
			strip[k*g.lanes] = Settle(v)
		}
	}
	for i, most := range g.widths {
		// Even widths, because a narrow tile has too few sums to hide latency.
		for left := w.strips; left > 0 && isa != Portable; {
			count := (left + most - 1) / most
			width := (left + count - 1) / count
			w.panels[i], left = append(w.panels[i], panel{(w.strips - left) * g.lanes, width}), left-width
		}
	}
	w.deep = w.panelBytes() > firstLevelBytes
	w.tall = len(w.panels[0]) == 1 || w.deep && g.widths[0] > 1
	return w
}

var clampLimits = [2]float32{clampLow, clampHigh}

// Clamp makes the products that w finishes end within the range that [Pass.LSTM]
// needs, which changes no sigmoid or tanh. A product does that
// with units that it would leave idle, and a pass has none to spare.
func (w *Weights) Clamp() { w.limits = &clampLimits }

// Backwards returns the same weights, to be taken from the last panel to the first.
// Turn about with w, each product begins with what the last left in the cache.
func (w *Weights) Backwards() *Weights {
	back := *w
	for i := range back.panels {
		back.panels[i] = slices.Clone(w.panels[i])
		slices.Reverse(back.panels[i])
	}
	return &back
}

// Clone returns the same weights in memory of their own. The clone of nil is nil.
func (w *Weights) Clone() *Weights {
	if w == nil {
		return nil
	}
	c := *w
	c.data = aligned(len(w.data))
	copy(c.data, w.data)
	return &c
}

// tileArgs describes tiles, one under another, from row first to row end. Strides
// are in bytes. Row i starts from row index[i] of start, or with no index from its only row.
type tileArgs struct {
	out, start             *float32
	index                  *int32
	limits                 *[2]float32
	outStride, startStride int
	first, end, code       int
	// The first count of the factors are added in turn.
	count   int
	factors [2]factorArgs
	// ahead is an address to prefetch, which may lie past the weights.
	ahead, aheadStep uintptr
}

type factorArgs struct {
	x, w                    *float32
	xStride, wStride, depth int
}

// Product sets the first n rows of out, which NewRows made, from those of x:
//
//	sum := bias[j]
//	for k := range depth {
//		sum = fma(x[i][k], rows[j][k], sum)
//	}
//	out[i][j] = sum
//
// It also overwrites out's padding.
func (w *Weights) Product(out, x Rows, n int) {
	w.multiply(&out, &Rows{Data: w.bias}, nil, &x, n, nil, nil)
}

// Continue is Product with row index[i] of start, which NewRows made, in place of
// row i's bias. out may be start if index counts up from zero.
func (w *Weights) Continue(index []int32, out, start, x Rows) {
	start.checkIndex(index, len(w.bias))
	w.multiply(&out, &start, index, &x, len(index), nil, nil)
}

// Joint is Product on x, continued by next, which has as many outputs, on h. It spares
// storing the sums in between. count counts up from zero, and only next may clamp.
func (w *Weights) Joint(count []int32, out, x Rows, next *Weights, h Rows) {
	// Both panels must stay in the first-level cache, beside the rows that go by.
	if w.isa == Portable || w.panelBytes()+next.panelBytes() > firstLevelBytes/2 {
		w.Product(out, x, len(count))
		next.Continue(count, out, out, h)
		return
	}
	if len(next.bias) != len(w.bias) || next.isa != w.isa {
		panic("kernel: a joint product of unlike weights")
	}
	w.multiply(&out, &Rows{Data: w.bias}, nil, &x, len(count), next, &h)
}

func (w *Weights) panelBytes() int {
	g := &geometries[w.isa]
	return 4 * g.lanes * g.widths[1] * w.depth
}

func (f *factorArgs) set(w *Weights, x *Rows, n int) {
	f.x, f.xStride = x.pointer(n, w.depth)
	f.wStride, f.depth = 4*geometries[w.isa].lanes*w.depth, w.depth
}

// multiply takes nil for no index, and for no next product.
func (w *Weights) multiply(out, start *Rows, index []int32, x *Rows, n int, next *Weights, h *Rows) {
	if w.isa == Portable {
		w.portable(out, start, index, x, n)
		return
	}
	var args tileArgs
	_, args.outStride = out.pointer(n, len(w.bias))
	args.index, args.startStride, args.count = unsafe.SliceData(index), 4*start.Stride, 1
	args.limits = w.limits
	args.factors[0].set(w, x, n)
	if next != nil {
		args.count, args.limits = 2, next.limits
		args.factors[1].set(next, h, n)
	}
	for i, height := range &tileHeights {
		if n-args.end < height || i == 0 && !w.tall {
			continue
		}
		// A panel of weights stays in a near cache for all the rows.
		args.first, args.end = args.end, n&-height
		for _, p := range w.panels[i] {
			col, width := p.col, p.width
			args.out, args.start, args.code = &out.Data[col], &start.Data[col], i*16+width
			args.factors[0].w = &w.data[col*w.depth]
			if next != nil {
				args.factors[1].w = &next.data[col*next.depth]
			}
			args.ahead = uintptr(unsafe.Pointer(args.factors[0].w))
			if w.deep {
				args.ahead, args.aheadStep = args.ahead+uintptr(width*args.factors[0].wStride), aheadStep
			}
			w.isa.tile(&args)
		}
	}
}

func (w *Weights) portable(out, start *Rows, index []int32, x *Rows, n int) {
	for i := range n {
		input, sums := x.Row(i, w.depth), w.bias
		if index != nil {
			sums = start.Row(int(index[i]), len(sums))
		}
		for j, sum := range sums {
			for k, weight := range w.data[j*w.depth:][:len(input)] {
				sum = fma(input[k], weight, sum)
			}
			if w.limits != nil {
				sum = clamp(sum)
			}
			out.Data[i*out.Stride+j] = sum
		}
	}
}
