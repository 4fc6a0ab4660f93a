package bounds

import "math"

// The standard library's last bits vary with the CPU, so these functions are
// built from IEEE operations alone. Each is good to 1e-10.

var powers = func() (table [64]float64) {
	for i := range table {
		x, term := float64(i)*(math.Ln2/64), 1.0
		for k := 1.0; k < 24; k++ {
			table[i] += term
			term = term * x / k
		}
	}
	return table
}()

// exp takes |x| up to 700.
func exp(x float64) float64 {
	k := int(float64(x*(64/math.Ln2)) + (0.5 + 1<<17))
	k -= 1 << 17
	r := x - float64(float64(k)*(math.Ln2/64))
	square := float64(r * r)
	p := 1 + r + float64(square*(0.5+float64(r*(1.0/6))+float64(square*(1.0/24))))
	return float64(p * powers[k&63] * math.Float64frombits(uint64(1023+k>>6)<<52))
}

// log takes a normal, positive x.
func log(x float64) float64 {
	bits := math.Float64bits(x)
	k := int64(bits-math.Float64bits(math.Sqrt2/2)) >> 52
	m := math.Float64frombits(bits - uint64(k)<<52)
	s := (m - 1) / (m + 1)
	s2 := float64(s * s)
	s4 := float64(s2 * s2)
	tail := 2.0/5 + float64(s2*(2.0/7)) + float64(s4*(2.0/9+float64(s2*(2.0/11))))
	return float64(float64(k)*math.Ln2) + float64(s*(2+float64(s2*(2.0/3))+float64(s4*tail)))
}

func tanh(x float64) float64 {
	switch {
	case x > 15:
		return 1
	case x < -15:
		return -1
	}
	return 1 - 2/(exp(x+x)+1)
}

func sigmoid(x float64) float64 { return 0.5 + float64(tanh(float64(x/2))/2) }

// normal is the standard normal distribution function.
func normal(x float64) float64 {
	if math.Abs(x) > 7.5 {
		return max(0, math.Copysign(1, x))
	}
	sum, square := 0.0, float64(x*x)
	for term, k := x, 3.0; sum+term != sum; k += 2 {
		sum += term
		term = term * square / k
	}
	return 0.5 + sum*exp(float64(-square/2))/(math.Sqrt2*math.SqrtPi)
}
