package kernel

import "math"

const signBit = 1 << 31

// Bounds on the absolute error of Tanh and Sigmoid at any float32 argument.
// `make test-gates` checks them on every one.
const (
	TanhError    = 1.5e-7
	SigmoidError = 1.5e-7
)

// fma returns a*b + c, rounded once.
func fma(a, b, c float32) float32 {
	// The product is exact in float64. Rounding the sum twice can only go
	// wrong when the first rounding lands halfway between two float32s.
	product := float64(a) * float64(b)
	sum := product + float64(c)
	if math.Float64bits(sum)&(1<<28-1) == 0 {
		return roundHalfway(product, float64(c), sum)
	}
	return float32(sum)
}

// roundHalfway moves sum towards the exact a + b, by Knuth's two-sum.
func roundHalfway(a, b, sum float64) float32 {
	part := sum - a
	if lost := (a - (sum - part)) + (b - part); lost > 0 {
		sum = math.Nextafter(sum, math.Inf(1))
	} else if lost < 0 {
		sum = math.Nextafter(sum, math.Inf(-1))
	}
	return float32(sum)
}

// Settle returns x, with zero for denormals and one NaN for all.
func Settle(x float32) float32 {
	bits := math.Float32bits(x)
	switch magnitude := bits &^ signBit; {
	case magnitude < math.Float32bits(smallestNormal):
		bits = 0
	case magnitude > 0x7f800000:
		bits = math.MaxUint32
	}
	return math.Float32frombits(bits)
}

// reduce finds the integer n nearest to x*scale, and returns x + n*step.
// Adding rounder leaves n, plus a bias, in the low bits; shifted into the
// exponent, they make the power of two.
func reduce(x, scale, rounder, step float32) (power, rest float32) {
	rounded := fma(x, scale, rounder)
	return math.Float32frombits(math.Float32bits(rounded) << 23), fma(rounded-rounder, step, x)
}

// tanh is h/(h+1) for h = (exp(2|x|) - 1)/2. Near 0 nothing cancels or
// underflows, and near 1 the sum is exact, so only the division rounds.
func tanh(x float32) float32 {
	sign := math.Float32bits(x) & signBit
	magnitude := min(tanhLimit, math.Float32frombits(math.Float32bits(x)&^signBit))
	s, r := reduce(magnitude, tanhScale, tanhRounder, tanhStep)
	q := fma(fma(fma(fma(tanh4, r, tanh3), r, tanh2), r, tanh1), r, one)
	h := fma(fma(float32(r*q), r, r), s, fma(s, half, minusHalf))
	return math.Float32frombits(math.Float32bits(h/(h+1)) | sign)
}

// sigmoid is e/(e+1) for e = exp(x). The power of two is 2^63 too small and
// the polynomial as much too large, so that below 2^-64 the power is zero: a
// shut gate then yields no denormal products. sigmoidHigh is where
// 1/(1+exp(-x)) reaches 1 in float32.
func sigmoid(x float32) float32 {
	s, r := reduce(min(sigmoidHigh, max(sigmoidLow, x)), sigmoidScale, sigmoidRounder, sigmoidStep)
	p := fma(fma(fma(fma(fma(sigmoid5, r, sigmoid4), r, sigmoid3), r, sigmoid2), r, sigmoid1), r, sigmoid0)
	e := float32(p * s)
	return e / (e + 1)
}
