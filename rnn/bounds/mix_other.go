//go:build !amd64

package bounds

import "github.com/rnncheck/rnncheck/rnn/internal/kernel"

func mix(out, x, y kernel.Rows, rows int, a, b, sums []float32) {
	mixPortable(out, x, y, rows, a, b, sums)
}
