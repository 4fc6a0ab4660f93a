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

// identity is the metric in which a frame is orthonormal.
func identity(used []int) *scatter {
	s := newScatter(used)
	for i := range used {
		s.sum[i][i] = 1
	}
	return s
}

func (s *scatter) trace() (total float64) {
	for i, row := range s.sum {
		total += row[i]
	}
	return total
}

// matrix fills in the half above the diagonal, which add leaves out.
func (s *scatter) matrix() [][]float64 {
	for i, row := range s.sum {
		for j := range i {
			s.sum[j][i] = row[j]
		}
	}
	return s.sum
}

func times(m [][]float64, v []float64) []float64 {
	out := make([]float64, len(m))
	for i, row := range m {
		out[i] = dot(row, v)
	}
	return out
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
