package rnn

import "math"

// Func names an elementwise function.
type Func int

// The elementwise functions.
const (
	Tanh Func = iota + 1
	Sigmoid
	ReLU
	// HardSigmoid is Alpha*x + Beta, clamped to [0, 1].
	HardSigmoid
	// LeakyReLU is Alpha*x below zero.
	LeakyReLU
	// ELU is Alpha*(exp(x) - 1) below zero.
	ELU
	// GELU is the exact form, with erf.
	GELU
	// GELUTanh is GELU's tanh approximation.
	GELUTanh
	// SiLU is x*sigmoid(x).
	SiLU
)

var funcNames = [...]string{
	Tanh: "tanh", Sigmoid: "sigmoid", ReLU: "relu", HardSigmoid: "hard-sigmoid",
	LeakyReLU: "leaky-relu", ELU: "elu", GELU: "gelu", GELUTanh: "gelu-tanh", SiLU: "silu",
}

func (f Func) valid() bool { return f >= Tanh && int(f) < len(funcNames) }

func (f Func) String() string {
	if !f.valid() {
		return "unknown function"
	}
	return funcNames[f]
}

// Activation is a Func with its parameters.
type Activation struct {
	Func        Func
	Alpha, Beta float32
}

// Apply evaluates the function in float64. Its last bits depend on the CPU.
func (a Activation) Apply(x float64) float64 {
	switch a.Func {
	case Tanh:
		return math.Tanh(x)
	case Sigmoid:
		return logistic(x)
	case ReLU:
		return max(x, 0)
	case HardSigmoid:
		return min(max(float64(a.Alpha)*x+float64(a.Beta), 0), 1)
	case LeakyReLU:
		return max(x, 0) + float64(a.Alpha)*min(x, 0)
	case ELU:
		return max(x, 0) + float64(a.Alpha)*math.Expm1(min(x, 0))
	case GELU:
		return x * (1 + math.Erf(x/math.Sqrt2)) / 2
	case GELUTanh:
		return x * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))) / 2
	case SiLU:
		return x * logistic(x)
	default:
		return math.NaN()
	}
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
