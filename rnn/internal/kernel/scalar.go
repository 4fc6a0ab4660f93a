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
// it, plus the exponent's bias, in the low bits. tanh's rounder is one less, for 2^n/2.
func power(rounded float32) float32 { return math.Float32frombits(math.Float32bits(rounded) << 23) }

// tanh is (e-1)/(e+1) for e = exp(2|x|) = 2^n (even+t)/(even-t), the Padé approximant
// of degree 3, whose division it shares. Near 0 nothing cancels or underflows.
func tanh(x float32) float32 {
	sign := math.Float32bits(x) & signBit
	size := min(tanhLimit, math.Float32frombits(math.Float32bits(x)&^signBit))
	rounded := fma(size, tanhScale, tanhRounder)
	r := fma(rounded-tanhRounder, tanhStep, size)
	odd := fma(r, r, tanhOdd)
	even, t, u := fma(odd, tanhSlope, tanhEven), float32(r*odd), power(rounded)-half
	n := even + t
	return math.Float32frombits(math.Float32bits(fma(n, u, t)/fma(n, u, even)) | sign)
}

func sigmoid(x float32) float32 { return clampedSigmoid(min(sigmoidHigh, max(sigmoidLow, x))) }

// clampedSigmoid is 1/(1+exp(-x)), by the same approximant. Its remainder is scaled up, so
// that below 2^-63 the divisor overflows: a shut gate is then zero, and yields no
// denormal products. From sigmoidHigh on it is 1.
func clampedSigmoid(x float32) float32 {
	rounded := fma(x, sigmoidScale, sigmoidRounder)
	r := fma(x, sigmoidStep, rounded-sigmoidRounder)
	odd := fma(r, r, sigmoidOdd)
	even := fma(odd, sigmoidSlope, sigmoidEven)
	n := fma(r, odd, even)
	return n / fma(fma(-r, odd, even), power(rounded), n)
}
