package prove

import "math"

// scatter is a sum of outer products, over some coordinates.
type scatter struct {
	used []int
	sum  [][]float64
	row  []float64
}

func newScatter(used []int) *scatter {
	s := &scatter{used: used, row: make([]float64, len(used))}
	for range used {
		s.sum = append(s.sum, make([]float64, len(used)))
	}
	return s
}

func (s *scatter) add(v []float32, weight float64) {
	size := 0.0
	for i, j := range s.used {
		s.row[i] = float64(v[j])
		size += math.Abs(s.row[i])
	}
	if !(size > 1e-4 && size < 1e6) {
		return
	}
	for i, x := range s.row {
		sum, k := s.sum[i][:i+1], float64(weight*x)
		for j, y := range s.row[:i+1] {
			sum[j] += float64(k * y)
		}
	}
}

// axes returns the eigenvectors, by cyclic Jacobi rotations. gonum's differ
// between CPUs in their last bits, and so would the proofs.
func (s *scatter) axes() [][]float64 {
	n, covariance := len(s.used), s.sum
	axes := make([][]float64, n)
	for i := range n {
		axes[i] = make([]float64, n)
		axes[i][i] = 1
		for j := range i {
			covariance[j][i] = covariance[i][j]
		}
	}
	const sweeps = 3
	for range sweeps {
		for i := range n {
			for j := range i {
				rotate(covariance, axes, i, j)
			}
		}
	}
	return axes
}

// rotate turns axes i and j so that they no longer covary.
func rotate(m, axes [][]float64, i, j int) {
	if math.Abs(m[i][j]) <= float64(1e-3*(m[i][i]+m[j][j]))+1e-12 {
		return
	}
	theta := (m[j][j] - m[i][i]) / (m[i][j] + m[i][j])
	t := math.Copysign(1, theta) / (math.Abs(theta) + math.Sqrt(float64(theta*theta)+1))
	c := 1 / math.Sqrt(float64(t*t)+1)
	s := t * c
	turn := func(x, y *float64) { *x, *y = float64(c**x)-float64(s**y), float64(s**x)+float64(c**y) }
	for k := range m {
		turn(&m[i][k], &m[j][k])
		turn(&axes[i][k], &axes[j][k])
	}
	for k := range m {
		turn(&m[k][i], &m[k][j])
	}
}
