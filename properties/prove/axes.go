package prove

import "math"

// principalAxes returns the eigenvectors of the points' covariance over some
// coordinates, by cyclic Jacobi rotations. gonum's differ between CPUs in their
// last bits, and so would the proofs.
func principalAxes(points [][]float32, used []int) [][]float64 {
	n := len(used)
	mean, covariance, axes := make([]float64, n), make([][]float64, n), make([][]float64, n)
	for i, j := range used {
		for _, x := range points {
			mean[i] += float64(x[j]) / float64(len(points))
		}
		covariance[i], axes[i] = make([]float64, n), make([]float64, n)
		axes[i][i] = 1
	}
	centred := make([]float64, n)
	for _, x := range points {
		for i, j := range used {
			centred[i] = float64(x[j]) - mean[i]
		}
		for i, row := range covariance {
			for j := range row {
				row[j] += float64(centred[i] * centred[j])
			}
		}
	}
	const sweeps = 6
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
	if math.Abs(m[i][j]) <= float64(1e-9*(m[i][i]+m[j][j]))+1e-12 {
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
