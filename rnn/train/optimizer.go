package train

import "math"

// optimizer keeps running means of each weight's gradient and of its square.
// RMSprop is Adam with no momentum and no correction for the means' cold start.
type optimizer struct {
	mean, square []float32
	// keep1 and keep2 are the shares of the means that an update keeps, and
	// cold1 and cold2 the shares that are still their initial zero.
	keep1, keep2, cold1, cold2 float32
}

func newOptimizer(kind Optimizer, weights int) optimizer {
	o := optimizer{mean: make([]float32, weights), square: make([]float32, weights), keep2: 0.99}
	if kind == Adam {
		o.keep1, o.keep2, o.cold1, o.cold2 = 0.9, 0.999, 1, 1
	}
	return o
}

func (o *optimizer) update(weights, gradient []float32, rate, clip float64) error {
	var squares float64
	for _, g := range gradient {
		squares += float64(float64(g) * float64(g))
	}
	if math.IsNaN(squares) || math.IsInf(squares, 0) {
		return ErrDiverged
	}
	scale := float32(1)
	if norm := math.Sqrt(squares); norm > clip {
		scale = float32(clip / norm)
	}
	o.cold1, o.cold2 = flush(o.cold1*o.keep1), flush(o.cold2*o.keep2)
	step, warm := float32(rate)/(1-o.cold1), 1/(1-o.cold2)
	mean, square, weights := o.mean[:len(gradient)], o.square[:len(gradient)], weights[:len(gradient)]
	const epsilon, floor = 1e-8, 1e-30
	for i, g := range gradient {
		g = flush(g * scale)
		m := flush(float32(o.keep1*mean[i]) + float32((1-o.keep1)*g))
		v := float32(o.keep2*square[i]) + float32((1-o.keep2)*g*g) + floor
		mean[i], square[i] = m, v
		weights[i] -= step * m / (float32(math.Sqrt(float64(v*warm))) + epsilon)
	}
	return nil
}
