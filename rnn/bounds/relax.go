package bounds

import (
	"math"

	"github.com/rnncheck/rnncheck/rnn"
)

// ownError covers the error of this package's elementary functions.
const ownError = 1e-8

// relaxation bounds a function f on an interval: f(x) lies in image, and
// f(x) - slope*x in rest. Both allow for the runtime's error.
type relaxation struct {
	slope       float64
	rest, image interval
}

func relax(a rnn.Activation, x interval) relaxation {
	alpha := float64(a.Alpha)
	switch a.Func {
	case rnn.Tanh:
		return relaxTanh(x).widen(GateError + ownError)
	case rnn.Sigmoid:
		r, half := relaxTanh(x.scaled(0.5)), interval{0.5, 0.5}
		return relaxation{r.slope / 4, r.rest.scaled(0.5).plus(half), r.image.scaled(0.5).plus(half)}.widen(GateError + ownError)
	case rnn.ReLU:
		return relaxPieces(func(v float64) float64 { return max(v, 0) }, x, 0)
	case rnn.LeakyReLU:
		f := func(v float64) float64 { return max(v, 0) + float64(alpha*min(v, 0)) }
		return relaxPieces(f, x, 0).widen(float64(loose * math.Abs(alpha) * x.size()))
	case rnn.HardSigmoid:
		beta := float64(a.Beta)
		f := func(v float64) float64 { return min(max(float64(alpha*v)+beta, 0), 1) }
		// Rounding matters only where the result is not clamped anyway.
		return relaxPieces(f, x, -beta/alpha, (1-beta)/alpha).widen(float64(loose * (2 + math.Abs(beta))))
	default:
		return relaxSmooth(a, x)
	}
}

func (r relaxation) widen(by float64) relaxation {
	return relaxation{r.slope, r.rest.widen(by), r.image.widen(by)}
}

// relaxTanh takes the chord's slope. The rest is then extreme at the ends, or
// where the derivative equals that slope.
func relaxTanh(x interval) relaxation {
	image := interval{tanh(x.lo), tanh(x.hi)}
	slope := min((image.hi-image.lo)/(x.hi-x.lo), 1)
	if !(slope > negligible) {
		return relaxation{0, image, image}
	}
	first := image.lo - float64(slope*x.lo)
	rest := interval{first, first}.with(image.hi - float64(slope*x.hi))
	height := math.Sqrt(1 - slope)
	at := float64(log((1+height)*(1+height)/slope) / 2)
	peak := height - float64(slope*at)
	if x.lo <= at && at <= x.hi {
		rest = rest.with(peak)
	}
	if x.lo <= -at && -at <= x.hi {
		rest = rest.with(-peak)
	}
	return relaxation{slope, rest, image}
}

// relaxPieces bounds a function that is linear between its knots.
func relaxPieces(f func(float64) float64, x interval, knots ...float64) relaxation {
	first, last := f(x.lo), f(x.hi)
	r := relaxation{image: interval{first, first}.with(last)}
	if slope := (last - first) / (x.hi - x.lo); math.Abs(slope) > negligible && x.bounded() {
		r.slope = slope
	}
	first -= times(r.slope, x.lo)
	r.rest = interval{first, first}.with(last - times(r.slope, x.hi))
	for _, knot := range knots {
		if x.lo < knot && knot < x.hi {
			y := f(knot)
			r.image, r.rest = r.image.with(y), r.rest.with(y-float64(r.slope*knot))
		}
	}
	return r.widen(times(fine, r.image.size()+times(math.Abs(r.slope), x.size())))
}

// relaxSmooth bounds ELU, GELU and SiLU by their values on a grid. Each is
// linear beyond straight, but for ownError, and has no kink but at zero.
func relaxSmooth(a rnn.Activation, x interval) relaxation {
	const straight, pieces = 30, 16
	alpha, curvature := float64(a.Alpha), 1.0
	var f func(float64) float64
	switch a.Func {
	case rnn.ELU:
		curvature = math.Abs(alpha)
		f = func(v float64) float64 { return max(v, 0) + float64(alpha*(exp(max(min(v, 0), -2*straight))-1)) }
	case rnn.GELU:
		f = func(v float64) float64 { return float64(v * normal(v)) }
	case rnn.GELUTanh:
		f = func(v float64) float64 {
			return float64(v * sigmoid(2*math.Sqrt2/math.SqrtPi*(v+float64(0.044715*v*v*v))))
		}
	case rnn.SiLU:
		f = func(v float64) float64 { return float64(v * sigmoid(v)) }
	default:
		return relaxation{0, interval{-inf, inf}, interval{-inf, inf}}
	}
	from, to := min(max(x.lo, -straight), straight), min(max(x.hi, -straight), straight)
	gap := float64((to - from) / pieces)
	var knots [pieces + 2]float64
	for i := range pieces + 1 {
		knots[i] = from + float64(float64(i)*gap)
	}
	sag := float64(curvature * gap * gap / 8)
	return relaxPieces(f, x, knots[:]...).widen(sag + float64((GateError+ownError)*(1+x.size())*(1+math.Abs(alpha))))
}
