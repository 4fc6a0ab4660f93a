package weights

import (
	"fmt"
	"math"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

// A product of two small tensors can be huge, so these bound what is made here.
const (
	maxGrowth    = 1 << 24
	maxBatchNorm = 2048
)

// Transpose returns m with its rows as columns.
func Transpose(m rnn.Matrix) rnn.Matrix {
	t := rnn.Matrix{Rows: m.Cols, Cols: m.Rows, Data: make([]float32, len(m.Data))}
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			t.Data[j*t.Cols+i] = v
		}
	}
	return t
}

// Absorb returns the weights and bias that do to x what w and bias do to the
// result of the dense stage on x.
func Absorb(w rnn.Matrix, bias []float32, dense rnn.Stage) (rnn.Matrix, []float32, error) {
	product, err := Fold(w, rnn.Stage{Kind: rnn.Dense, Weights: Transpose(dense.Weights)})
	if err != nil || dense.Bias == nil {
		return product, bias, err
	}
	shifted := make([]float32, w.Rows)
	apply(shifted, dense.Bias, rnn.Stage{Kind: rnn.Dense, Weights: w, Bias: bias})
	return product, shifted, nil
}

// Fold applies a stage to each row of a table, such as an embedding.
func Fold(table rnn.Matrix, s rnn.Stage) (rnn.Matrix, error) {
	out := rnn.Matrix{Rows: table.Rows, Cols: table.Cols}
	if s.Kind == rnn.Dense {
		out.Cols = s.Weights.Rows
	}
	if int64(out.Rows)*int64(out.Cols) > maxGrowth+4*int64(len(table.Data)) {
		return out, fmt.Errorf("folding a linear layer would make a table of %dx%d, over the limit; as it stands, the model is %w", out.Rows, out.Cols, source.ErrNotRecurrent)
	}
	out.Data = make([]float32, out.Rows*out.Cols)
	for i := range table.Rows {
		apply(out.Row(i), table.Row(i), s)
	}
	return out, nil
}

// apply sums in a fixed order, so that folded weights are the same on any CPU.
func apply(y, x []float32, s rnn.Stage) {
	var mean, deviation float64
	if s.Kind == rnn.LayerNorm {
		mean, deviation = moments(x, s.Epsilon)
	}
	for i := range y {
		var v float64
		switch s.Kind {
		case rnn.Dense:
			for j, w := range s.Weights.Row(i) {
				v += float64(float64(w) * float64(x[j]))
			}
		case rnn.Activate:
			v = s.Activation.Apply(float64(x[i]))
		case rnn.LayerNorm:
			v = (float64(x[i]) - mean) / deviation
			if s.Scale != nil {
				v = float64(v * float64(s.Scale[i]))
			}
		}
		if s.Bias != nil {
			v += float64(s.Bias[i])
		}
		y[i] = float32(v)
	}
}

func moments(x []float32, epsilon float32) (mean, deviation float64) {
	for _, v := range x {
		mean += float64(v)
	}
	mean /= float64(len(x))
	var squares float64
	for _, v := range x {
		squares += float64((float64(v) - mean) * (float64(v) - mean))
	}
	return mean, math.Sqrt(squares/float64(len(x)) + float64(epsilon))
}

// BatchNorm returns a batch normalisation, as it acts once trained, as a dense
// stage. A nil scale is one and a nil bias is zero.
func BatchNorm(scale, bias, mean, variance []float32, epsilon float64) (rnn.Stage, error) {
	n := len(mean)
	if n > maxBatchNorm {
		return rnn.Stage{}, fmt.Errorf("a batch normalisation has %d features, over the limit of %d; as it stands, the model is %w", n, maxBatchNorm, source.ErrNotRecurrent)
	}
	s := rnn.Stage{Kind: rnn.Dense, Weights: rnn.Matrix{Rows: n, Cols: n, Data: make([]float32, n*n)}, Bias: make([]float32, n)}
	for i := range n {
		gain := 1 / math.Sqrt(float64(variance[i])+epsilon)
		if scale != nil {
			gain *= float64(scale[i])
		}
		shift := -float64(gain * float64(mean[i]))
		if bias != nil {
			shift += float64(bias[i])
		}
		s.Weights.Row(i)[i], s.Bias[i] = float32(gain), float32(shift)
	}
	return s, nil
}
