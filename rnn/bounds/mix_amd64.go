package bounds

import (
	"golang.org/x/sys/cpu"

	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
)

// These are [mixPortable] on that many columns and at least one row. Strides count floats.

//go:noescape
func mix32(out, x, y *float32, outStride, xStride, yStride, rows int, a, b, sums *float32)

//go:noescape
func mix16(out, x, y *float32, outStride, xStride, yStride, rows int, a, b, sums *float32)

//go:noescape
func mix8(out, x, y *float32, outStride, xStride, yStride, rows int, a, b, sums *float32)

//go:noescape
func mix1(out, x, y *float32, outStride, xStride, yStride, rows int, a, b, sums *float32)

func mix(out, x, y kernel.Rows, rows int, a, b, sums []float32) {
	if !cpu.X86.HasAVX || rows == 0 {
		mixPortable(out, x, y, rows, a, b, sums)
		return
	}
	// These panic unless the assembly stays within bounds.
	n := len(sums)
	_, _, _, _, _ = out.Row(rows-1, n), x.Row(rows-1, n), y.Row(rows-1, n), a[:n], b[:n]
	for j := 0; j < n; {
		columns, run := 1, mix1
		switch left := n - j; {
		case left >= 32:
			columns, run = 32, mix32
		case left >= 16:
			columns, run = 16, mix16
		case left >= 8:
			columns, run = 8, mix8
		}
		run(&out.Data[j], &x.Data[j], &y.Data[j], out.Stride, x.Stride, y.Stride, rows, &a[j], &b[j], &sums[j])
		j += columns
	}
}
