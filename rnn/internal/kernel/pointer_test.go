package kernel

import (
	"testing"
)

// A pointer past a buffer's end, left in tileArgs, crashes the collector.
func TestTileLeavesNoPointerBehind(t *testing.T) {
	for _, isa := range Supported() {
		if isa == Portable {
			continue
		}
		w := isa.Pack([][]float32{{1, 2}, {3, 4}}, nil)
		out, x := NewRows(1, 2), NewRows(1, 2)
		args := tileArgs{out: &out.Data[0], x: &x.Data[0], w: &w.data[0], bias: &w.bias[0], outStride: 4 * out.Stride, xStride: 4 * x.Stride,
			wStride: 4 * geometries[isa].lanes * w.depth, depth: w.depth, count: 1, code: (len(tileHeights)-1)*16 + 1}
		if isa.tile(&args); args.out != nil || args.x != nil {
			t.Errorf("%v leaves out=%p and x=%p", isa, args.out, args.x)
		}
	}
}
