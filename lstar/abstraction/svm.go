package abstraction

import "math"

// Products are converted to float64 throughout, which forbids fusing them with
// a sum: the boundary must be the same on every CPU.

const (
	penalty       = 1e4
	svmTolerance  = 1e-3
	svmIterations = 2000
)

// svm is a soft-margin support vector machine with an RBF kernel.
type svm struct {
	support [][]float32
	weights []float64
	bias    float64
}

func (m *svm) side(x []float32) uint64 {
	sum := m.bias
	for i, v := range m.support {
		sum += float64(m.weights[i] * rbf(v, x))
	}
	if sum > 0 {
		return 1
	}
	return 0
}

// rbf has gamma of one over the dimension.
func rbf(a, b []float32) float64 {
	sum := 0.0
	for i := range a {
		d := float64(a[i] - b[i])
		sum += float64(d * d)
	}
	return expNegative(sum / float64(len(a)))
}

// expNegative is e^-x for x >= 0. math.Exp differs between CPUs in its last bit.
func expNegative(x float64) float64 {
	if !(x < 40) {
		return 0
	}
	y, e := x/1024, 1.0
	for n := 7.0; n > 0; n-- {
		e = 1 + float64(e*y)/n
	}
	for range 10 {
		e = float64(e * e)
	}
	return 1 / e
}

// fitSVM parts x from old by sequential minimal optimisation, taking the pair
// that most violates the optimality conditions (Keerthi et al., 2001).
func fitSVM(old [][]float32, x []float32) *svm {
	points := append([][]float32{x}, old...)
	rows := make([][]float64, len(points))
	row := func(i int) []float64 {
		if rows[i] == nil {
			rows[i] = make([]float64, len(points))
			for j, p := range points {
				rows[i][j] = rbf(points[i], p)
			}
		}
		return rows[i]
	}
	// A weight is its point's label times its multiplier; a residual is the
	// label less the kernel sum.
	weights, residual, low := make([]float64, len(points)), make([]float64, len(points)), make([]float64, len(points))
	for i := range points {
		residual[i], low[i] = -1, -penalty
	}
	residual[0], low[0] = 1, 0
	m := &svm{}
	for range svmIterations {
		up, down := violators(weights, residual, low)
		if up < 0 || down < 0 {
			break
		}
		gap := residual[up] - residual[down]
		if m.bias = (residual[up] + residual[down]) / 2; gap < svmTolerance {
			break
		}
		a, b := row(up), row(down)
		step := min(gap/math.Max(2*(1-a[down]), 1e-12), low[up]+penalty-weights[up], weights[down]-low[down])
		weights[up] += step
		weights[down] -= step
		for i := range residual {
			residual[i] -= float64(step * (a[i] - b[i]))
		}
	}
	for i, w := range weights {
		if w != 0 {
			m.support, m.weights = append(m.support, points[i]), append(m.weights, w)
		}
	}
	return m
}

func violators(weights, residual, low []float64) (up, down int) {
	up, down = -1, -1
	for i, w := range weights {
		if w < low[i]+penalty && (up < 0 || residual[i] > residual[up]) {
			up = i
		}
		if w > low[i] && (down < 0 || residual[i] < residual[down]) {
			down = i
		}
	}
	return up, down
}
