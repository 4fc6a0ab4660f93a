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

// axes returns up to rank orthonormal vectors near the longest eigenvectors, by
// power iteration. gonum's differ between CPUs in their last bits, and so would
// the proofs.
func (s *scatter) axes(rank int) (axes [][]float64) {
	const rounds, negligible = 6, 1e-4
	m, total := s.sum, 0.0
	for i := range m {
		total += m[i][i]
		for j := range i {
			m[j][i] = m[i][j]
		}
	}
	for len(axes) < min(rank, len(m)) {
		widest := 0
		for i := range m {
			if m[i][i] > m[widest][widest] {
				widest = i
			}
		}
		if !(m[widest][widest] > float64(negligible*total)) {
			break
		}
		axis, next, length := make([]float64, len(m)), make([]float64, len(m)), 0.0
		axis[widest] = 1
		for range rounds {
			for i := range m {
				next[i] = dot(m[i], axis)
			}
			for _, other := range axes {
				subtract(next, dot(next, other), other)
			}
			if length = math.Sqrt(dot(next, next)); !(length > 0) {
				return axes
			}
			for i := range axis {
				axis[i] = next[i] / length
			}
		}
		for i := range m {
			subtract(m[i], float64(length*axis[i]), axis)
		}
		axes = append(axes, axis)
	}
	return axes
}

func dot(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += float64(x * b[i])
	}
	return sum
}

func subtract(from []float64, k float64, v []float64) {
	for i, x := range v {
		from[i] -= float64(k * x)
	}
}
