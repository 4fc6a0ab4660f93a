package bounds

import (
	"math"

	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
)

// mixPortable sets out = a*x + b*y in each of the rows, and sums to the sum of
// each column's sizes. out may be x or y.
func mixPortable(out, x, y kernel.Rows, rows int, a, b, sums []float32) {
	clear(sums)
	n := len(sums)
	a, b = a[:n], b[:n]
	for i := range rows {
		out, x, y := out.Row(i, n), x.Row(i, n), y.Row(i, n)
		for j := range sums {
			v := float32(a[j]*x[j]) + float32(b[j]*y[j])
			out[j] = v
			sums[j] += math.Float32frombits(math.Float32bits(v) &^ (1 << 31))
		}
	}
}
