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

// power returns 2^n, given n plus a rounder. That sum rounds n to an integer and leaves
// it, plus the exponent's bias, in the low bits.
func power(rounded float32) float32 { return math.Float32frombits(math.Float32bits(rounded) << 23) }

// clamp keeps power within float32's exponents. Both functions are flat beyond it.
func clamp(x float32) float32 { return min(clampHigh, max(clampLow, x)) }

// clampedTanh is (e-1)/(e+1) for e = exp(2x) = 2^n (even+t)/(even-t), the Padé approximant
// of degree 3, whose division it shares. Near 0 nothing cancels or underflows. Taking
// the divisor from the sum of the two keeps the result between -1 and 1.
func clampedTanh(x float32) float32 {
	rounded := fma(x, tanhScale, rounder)
	r := fma(rounded-rounder, tanhStep, x)
	odd := fma(r, r, tanhOdd)
	t := float32(r * odd)
	n := fma(odd, tanhSlope, tanhEven) + t
	top := fma(n, fma(power(rounded), half, minusHalf), t)
	return top / fma(n, power(rounded), -top)
}

// clampedSigmoid is 1/(1+exp(-x)), by the same approximant. Its remainder is scaled up, so
// that below 2^-60 the divisor overflows: a shut gate is then zero, and yields no
// denormal products.
func clampedSigmoid(x float32) float32 {
	rounded := fma(x, sigmoidScale, sigmoidRounder)
	r := fma(x, sigmoidStep, rounded-sigmoidRounder)
	odd := fma(r, r, sigmoidOdd)
	even := fma(odd, sigmoidSlope, sigmoidEven)
	n := fma(r, odd, even)
	return n / fma(fma(-r, odd, even), power(rounded), n)
}
