package train

import (
	"math"

	"github.com/rnncheck/rnncheck/rnn"
)

// Throughout the package, a product that feeds a sum is cast, which stops the
// compiler from fusing the two on some CPUs and not on others.

// flush zeroes a value below 2^-50. Gradients vanish on long words, and
// arithmetic on denormals is a hundred times slower.
func flush(x float32) float32 {
	bits := math.Float32bits(x)
	if bits<<1 < (127-50)<<24 {
		bits = 0
	}
	return math.Float32frombits(bits)
}

// exp is good to 1e-9 and, unlike math.Exp, the same on every CPU. It is for x
// up to zero.
func exp(x float64) float64 {
	if !(x > -100) {
		return max(x, 0) // zero, or NaN
	}
	n := math.Floor(float64(x*math.Log2E) + 0.5)
	r, sum := x-float64(n*math.Ln2), 0.0
	for _, c := range [...]float64{1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1, 1} {
		sum = float64(sum*r) + c
	}
	return float64(sum * math.Float64frombits(uint64(1023+int(n))<<52))
}

func logistic(x float64) float64 {
	e := exp(-math.Abs(x))
	if x < 0 {
		return e / (1 + e)
	}
	return 1 / (1 + e)
}

// normal returns the standard normal distribution and density, the first by
// formula 26.2.17 of Abramowitz and Stegun.
func normal(x float64) (below, density float64) {
	density = exp(float64(-0.5*x*x)) / (math.Sqrt2 * math.SqrtPi)
	t, sum := 1/(1+float64(0.2316419*math.Abs(x))), 0.0
	for _, c := range [...]float64{1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530} {
		sum = float64((sum + c) * t)
	}
	if x < 0 {
		return float64(density * sum), density
	}
	return 1 - float64(density*sum), density
}

// activate returns a head's activation at x, and its derivative.
func activate(a rnn.Activation, x float64) (y, slope float64) {
	alpha := float64(a.Alpha)
	switch a.Func {
	case rnn.Tanh:
		y = float64(2*logistic(2*x)) - 1
		return y, 1 - float64(y*y)
	case rnn.Sigmoid:
		y = logistic(x)
		return y, y * (1 - y)
	case rnn.HardSigmoid:
		if y = float64(alpha*x) + float64(a.Beta); y > 0 && y < 1 {
			return y, alpha
		}
		return min(max(y, 0), 1), 0
	case rnn.GELU:
		below, density := normal(x)
		return x * below, below + float64(x*density)
	case rnn.GELUTanh:
		const scale, cubic = 2 * math.Sqrt2 / math.SqrtPi, 0.044715
		s := logistic(scale * x * (1 + float64(cubic*x*x)))
		return x * s, s + float64(x*s*(1-s)*scale*(1+float64(3*cubic*x*x)))
	case rnn.SiLU:
		s := logistic(x)
		return x * s, s + float64(x*s*(1-s))
	case rnn.ReLU, rnn.LeakyReLU, rnn.ELU:
	}
	switch {
	case !(x <= 0):
		return x, 1
	case a.Func == rnn.LeakyReLU:
		return alpha * x, alpha
	case a.Func == rnn.ELU:
		return alpha * (exp(x) - 1), alpha * exp(x)
	default:
		return 0, 0
	}
}

// chain multiplies each gradient by the derivative of a cell's activation,
// which it finds from the activation's value y.
func chain(a rnn.Activation, gradient, y []float32) {
	y = y[:len(gradient)]
	switch a.Func {
	case rnn.Tanh:
		for j, g := range gradient {
			gradient[j] = flush(g * (1 - float32(y[j]*y[j])))
		}
	case rnn.Sigmoid:
		for j, g := range gradient {
			gradient[j] = flush(g * (y[j] * (1 - y[j])))
		}
	case rnn.HardSigmoid:
		for j, g := range gradient {
			if gradient[j] = flush(g * a.Alpha); y[j] <= 0 || y[j] >= 1 {
				gradient[j] = 0
			}
		}
	default:
		for j, g := range gradient {
			if gradient[j] = flush(g); y[j] <= 0 {
				gradient[j] = 0
			}
		}
	}
}

func add(sum, x []float32) {
	x = x[:len(sum)]
	for j, v := range x {
		sum[j] += v
	}
}
