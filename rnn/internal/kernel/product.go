package kernel

import "unsafe"

// Weights is a matrix and a bias, packed for one instruction set.
type Weights struct {
	isa   ISA
	depth int
	// strips counts the runs of one vector's worth of outputs. A strip holds
	// their weights on input 0, then on input 1, and so on.
	strips     int
	data, bias []float32
	// panels has, for each of tileHeights, the widths of the tiles in a row.
	panels [len(tileHeights)][]int
	// deep says that a panel outgrows the first-level cache.
	deep bool
	// tall allows the tallest tiles. They suit a matrix too narrow to fill the
	// others, and a deep one, since they load the fewest weights.
	tall bool
}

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
			w.panels[i], left = append(w.panels[i], width), left-width
		}
	}
	w.deep = 4*g.lanes*g.widths[1]*w.depth > firstLevelBytes
	w.tall = len(w.panels[0]) == 1 || w.deep && g.widths[0] > 1
	return w
}

// tileArgs describes count tiles, one under another. Strides are in bytes. The
// assembly changes count and ahead. It walks out and x past their ends, so it
// clears them before it returns: the collector would fault on such a pointer.
type tileArgs struct {
	out, x, w, bias             *float32
	outStride, xStride, wStride int
	depth, count, code          int
	// ahead is an address to prefetch, which may lie past the weights.
	ahead, aheadStep uintptr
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
	if w.isa == Portable {
		w.portableProduct(out, x, n)
		return
	}
	lanes := geometries[w.isa].lanes
	var args tileArgs
	args.wStride, args.depth = 4*lanes*w.depth, w.depth
	_, args.outStride = out.pointer(n, len(w.bias))
	_, args.xStride = x.pointer(n, w.depth)
	done := 0
	for i, height := range &tileHeights {
		if n-done < height || i == 0 && !w.tall {
			continue
		}
		// A panel of weights stays in a near cache for all the rows.
		count, col := (n-done)>>(len(tileHeights)-1-i), 0
		for _, width := range w.panels[i] {
			args.out, args.x = &out.Data[done*out.Stride+col], &x.Data[done*x.Stride]
			args.w, args.bias = &w.data[col*w.depth], &w.bias[col]
			args.count, args.code = count, i*16+width
			args.ahead = uintptr(unsafe.Pointer(args.w))
			if w.deep {
				args.ahead, args.aheadStep = args.ahead+uintptr(width*args.wStride), aheadStep
			}
			w.isa.tile(&args)
			col += width * lanes
		}
		done += count * height
	}
}

func (w *Weights) portableProduct(out, x Rows, n int) {
	for i := range n {
		input := x.Row(i, w.depth)
		for j, sum := range w.bias {
			for k, weight := range w.data[j*w.depth:][:len(input)] {
				sum = fma(input[k], weight, sum)
			}
			out.Data[i*out.Stride+j] = sum
		}
	}
}
