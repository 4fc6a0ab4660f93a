package bounds

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
)

func TestMixHasThePortableBits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	random := func(rows, cols int) kernel.Rows {
		m := kernel.NewRows(rows, cols)
		for i := range m.Data {
			m.Data[i] = float32(r.NormFloat64())
		}
		return m
	}
	for n := 1; n < 100; n++ {
		rows := r.IntN(6)
		x, y, factors := random(6, n), random(6, n+20), random(2, n)
		want := kernel.Rows{Data: slices.Clone(x.Data), Stride: x.Stride}
		sums, wantSums := make([]float32, n), make([]float32, n)
		mixPortable(want, x, y, rows, factors.Row(0, n), factors.Row(1, n), wantSums)
		mix(x, x, y, rows, factors.Row(0, n), factors.Row(1, n), sums)
		if !slices.Equal(x.Data, want.Data) || !slices.Equal(sums, wantSums) {
			t.Fatalf("%d rows of %d columns differ", rows, n)
		}
	}
}
