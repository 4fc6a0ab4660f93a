package bounds

import "math"

// GateError is the absolute error allowed to a runtime's tanh and sigmoid.
const GateError = 0x1p-20

const (
	// unit is the relative error of one float32 operation.
	unit = 0x1p-24
	// loose, times the size of an elementwise operation's terms, covers the
	// runtime's rounding of it (2 units), ours of its float32 generators (3
	// units) and all our float64 rounding, which is 2^29 times finer.
	loose = 8 * unit
	// fine covers a short float64 calculation alone.
	fine = 0x1p-44
	// tiny covers underflow, even where values up to huge are then multiplied in.
	tiny = 1e-12
	// huge is where a value counts as unbounded. A product of two is finite in float32.
	huge = 1e15
	// negligible coefficients become zero, which keeps generators clear of denormals.
	negligible = 1e-9
	// stateDrift is how far rounding may carry a GRU's state outside its range.
	stateDrift = 0x1p-12
)

var inf = math.Inf(1)

// sumError bounds the relative error of a float32 sum of that many products,
// against the sum of their sizes: Higham's gamma, with terms to spare.
func sumError(terms int) float64 {
	e := float64(float64(terms+8) * unit)
	return e / (1 - e)
}

// times is a product that is never fused into a sum, and in which zero beats infinity.
func times(a, b float64) float64 {
	if a == 0 || b == 0 {
		return 0
	}
	return float64(a * b)
}

// below and above round outwards to float32.
func below(x float64) float32 { return -above(-x) }

func above(x float64) float32 {
	f := float32(x)
	if float64(f) < x {
		return math.Nextafter32(f, float32(inf))
	}
	return f
}

// interval is a closed range whose ends may be infinite.
type interval struct{ lo, hi float64 }

func (a interval) size() float64   { return max(-a.lo, a.hi) }
func (a interval) middle() float64 { return float64((a.lo + a.hi) / 2) }
func (a interval) bounded() bool   { return a.lo > -huge && a.hi < huge }

// reach is how far the ends are from the middle, at most.
func (a interval) reach() float64 { return float64((a.hi-a.lo)/2) + float64(fine*a.size()) }

func (a interval) widen(by float64) interval { return interval{a.lo - by, a.hi + by} }

// rounded moves each end out by a share of its own size, so that an infinite
// end leaves the other alone.
func (a interval) rounded() interval {
	return interval{a.lo - float64(loose*math.Abs(a.lo)) - tiny, a.hi + float64(loose*math.Abs(a.hi)) + tiny}
}

func (a interval) with(x float64) interval { return interval{min(a.lo, x), max(a.hi, x)} }

func (a interval) plus(b interval) interval { return interval{a.lo + b.lo, a.hi + b.hi} }

func (a interval) scaled(k float64) interval {
	p, q := times(k, a.lo), times(k, a.hi)
	if k < 0 {
		return interval{q, p}
	}
	return interval{p, q}
}

func (a interval) hull(b interval) interval { return interval{min(a.lo, b.lo), max(a.hi, b.hi)} }

func (a interval) product(b interval) interval { return b.scaled(a.lo).hull(b.scaled(a.hi)) }
