package bounds

import (
	"golang.org/x/sys/cpu"

	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
)

// mixAVX is [mixPortable] on eight columns and at least one row. Strides count floats.
//
//go:noescape
func mixAVX(out, x, y *float32, outStride, xStride, yStride, rows int, a, b, sums *float32)

func mix(out, x, y kernel.Rows, rows int, a, b, sums []float32) {
	const lanes = 8
	j := 0
	if cpu.X86.HasAVX && rows > 0 {
		// These panic unless the assembly stays within bounds.
		n := len(sums)
		_, _, _, _, _ = out.Row(rows-1, n), x.Row(rows-1, n), y.Row(rows-1, n), a[:n], b[:n]
		for ; j+lanes <= n; j += lanes {
			mixAVX(&out.Data[j], &x.Data[j], &y.Data[j], out.Stride, x.Stride, y.Stride, rows, &a[j], &b[j], &sums[j])
		}
	}
	if j < len(sums) {
		mixPortable(out.From(j), x.From(j), y.From(j), rows, a[j:], b[j:], sums[j:])
	}
}
