package bounds

import (
	"math"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/internal/kernel"
)

// value bounds one number. The number lies in the interval, and within slack of
//
//	centre + scale * (sum over i of e[i] * generator[i]),
//
// where each e[i] is in [-1, 1] and is the same for all numbers of a step.
type value struct {
	interval
	centre, scale, slack float64
	// radius is at least |scale| times the sum of the generators' sizes.
	radius float64
}

// form is a vector of values. Column j of gens has value j's generators.
type form struct {
	values []value
	gens   kernel.Rows
}

func (f form) slice(from, n int) form { return form{f.values[from : from+n], f.gens.From(from)} }

// within returns the value that is known only to lie in a.
func within(a interval) value {
	if a.bounded() {
		return value{interval: a, centre: a.middle(), slack: a.reach()}
	}
	if !(a.lo > -huge) {
		a.lo = -inf
	}
	if !(a.hi < huge) {
		a.hi = inf
	}
	return value{interval: interval{min(a.lo, huge), max(a.hi, -huge)}, slack: inf}
}

// mass bounds every term of the value's affine form.
func (v *value) mass() float64 { return math.Abs(v.centre) + v.radius + v.slack }

// tighten cuts the interval by the form, and drops a form that adds nothing.
// It leaves no NaN.
func (v *value) tighten() {
	mass := v.mass()
	if !(mass < huge) {
		*v = within(v.interval)
		return
	}
	reach := v.radius + v.slack + float64(fine*mass)
	if lo := v.centre - reach; !(v.lo > lo) {
		v.lo = lo
	}
	if hi := v.centre + reach; !(v.hi < hi) {
		v.hi = hi
	}
	if v.slack+v.slack > v.hi-v.lo {
		*v = within(v.interval)
	}
}

// term says that a result lies in an interval, and within slack of a*x + b*y + shift.
type term struct {
	a, b, shift, slack float64
	interval
}

// combine returns the form whose value j is s.terms[j] of x and y, written to
// out, which may be either.
func (s *Stepper) combine(out, x, y form) form {
	n := len(out.values)
	a, b, sums := s.a[:n], s.b[:n], s.sums[:n]
	for j := range out.values {
		t := &s.terms[j]
		v := value{interval: t.interval, centre: t.shift, scale: 1, slack: t.slack + float64(loose*math.Abs(t.shift)) + tiny}
		a[j], b[j] = v.add(t.a, &x.values[j]), v.add(t.b, &y.values[j])
		out.values[j] = v
	}
	mix(out.gens, x.gens, y.gens, s.rows, a, b, sums)
	s.finish(out, sums)
	return out
}

// add adds k times x to v, and returns the factor for x's generators.
func (v *value) add(k float64, x *value) float32 {
	if k == 0 {
		return 0
	}
	size, factor := math.Abs(k), k*x.scale
	v.centre += float64(k * x.centre)
	v.slack += float64(size * (x.slack + float64(loose*x.mass())))
	if math.Abs(factor) < negligible {
		v.slack += float64(size * x.radius)
		return 0
	}
	return float32(factor)
}

// finish sets the radii from the float32 sums of the generators' sizes.
func (s *Stepper) finish(f form, sums []float32) {
	up := 1 + sumError(s.rows)
	for j := range f.values {
		v := &f.values[j]
		v.radius = float64(float64(sums[j]) * up)
		v.tighten()
	}
}

// assign copies x to out, which may be x, and applies the scales.
func (s *Stepper) assign(out, x form) form {
	n := len(x.values)
	a, b, sums := s.a[:n], s.b[:n], s.sums[:n]
	for j := range x.values {
		v := x.values[j]
		a[j], b[j] = 0, 0
		if math.Abs(v.scale) >= negligible {
			a[j] = float32(v.scale)
			v.slack += float64(loose*v.radius) + tiny
			v.radius *= 1 + loose
		} else {
			v.slack, v.radius = float64((v.slack+v.radius)*(1+fine)), 0
		}
		v.radius, v.scale = float64(v.radius), 1
		out.values[j] = v
	}
	mix(out.gens, x.gens, x.gens, s.rows, a, b, sums)
	return out
}

func (s *Stepper) sum(x, y form) form {
	for j := range x.values {
		s.terms[j] = term{a: 1, b: 1, interval: x.values[j].plus(y.values[j].interval).rounded()}
	}
	return s.combine(s.temporary(len(x.values)), x, y)
}

func (s *Stepper) difference(x, y form) form {
	for j := range x.values {
		s.terms[j] = term{a: 1, b: -1, interval: x.values[j].plus(y.values[j].scaled(-1)).rounded()}
	}
	return s.combine(s.temporary(len(x.values)), x, y)
}

// product linearises x*y about the middles of their intervals.
func (s *Stepper) product(x, y form) form {
	for j := range x.values {
		p, q := x.values[j].interval, y.values[j].interval
		t := term{slack: inf, interval: p.product(q).rounded()}
		if p.bounded() && q.bounded() {
			t.a, t.b = q.middle(), p.middle()
			t.shift, t.slack = -float64(t.a*t.b), float64(p.reach()*q.reach())+float64(loose*p.size()*q.size())
		}
		s.terms[j] = t
	}
	return s.combine(s.temporary(len(x.values)), x, y)
}

// activate returns f(x), which shares x's generators.
func (s *Stepper) activate(f rnn.Activation, x form) form {
	out := form{s.values(len(x.values)), x.gens}
	for j := range x.values {
		in := &x.values[j]
		r := relax(f, in.interval)
		if r.slope == 0 {
			out.values[j] = within(r.image)
			continue
		}
		size := math.Abs(r.slope)
		v := value{
			interval: r.image,
			centre:   float64(r.slope*in.centre) + r.rest.middle(),
			scale:    r.slope * in.scale,
			slack:    float64(size*(in.slack+float64(fine*in.mass()))) + r.rest.reach(),
			radius:   float64(size * in.radius * (1 + fine)),
		}
		v.tighten()
		out.values[j] = v
	}
	return out
}

// shift adds to x, in place, numbers that are known only to lie in intervals.
func shift(x form, by []interval) form {
	for j := range x.values {
		v, b := &x.values[j], by[j]
		v.slack += b.reach() + float64(loose*(v.mass()+b.size()))
		v.centre += b.middle()
		v.interval = v.plus(b).rounded()
	}
	return x
}
