package bounds

import "math"

// Cut sets dst to hold the states of src whose coordinate axis lies between lo
// and hi, and reports whether there may be any. dst is not src.
func (s *Stepper) Cut(dst, src *Set, axis int, lo, hi float32) bool {
	whole := src.values[axis].interval
	kept := interval{max(whole.lo, float64(lo)), min(whole.hi, float64(hi))}
	if kept.lo > kept.hi {
		return false
	}
	s.load(dst, src, 2)
	if s.promote(dst, axis, 1); whole.bounded() {
		s.regress(dst, axis, kept)
	}
	dst.rows = s.rows
	if v := &dst.values[axis]; v.slack < huge {
		v.interval = kept
	} else {
		*v = within(kept)
	}
	for j := range dst.values {
		if dst.values[j].lo > dst.values[j].hi {
			return false
		}
	}
	return true
}

// regress carries a cut to the other coordinates. The cut one, x, equals a new
// form over kept with a generator of its own, so y = y - k*(x - new) for any k.
// The k of least squares takes from y all that it shares with x.
func (s *Stepper) regress(set *Set, axis int, kept interval) {
	n := s.net.size
	clear(set.gens.Row(s.rows, n))
	s.rows++
	zero, dots := s.temporary(n), s.sums[:n]
	clear(dots)
	for i := range s.rows {
		row, to := set.gens.Row(i, n), zero.gens.Row(i, n)
		shared := row[axis]
		for j, g := range row {
			to[j], dots[j] = shared, dots[j]+float32(g*shared)
		}
	}
	v, half, fresh := set.values[axis], above(kept.reach()), zero.gens.Row(s.rows-1, n)
	v.slack += float64(fine * (v.mass() + kept.size()))
	v.centre -= kept.middle()
	v.radius = float64((v.radius + float64(half)) * (1 + fine))
	for j := range zero.values {
		k := float64(dots[j]) / float64(dots[axis])
		if !(math.Abs(k) < 1e3) {
			k = 0
		}
		zero.values[j], fresh[j], s.terms[j] = v, -half, term{a: 1, b: -k, interval: set.values[j].interval}
	}
	s.combine(set.form, set.form, zero)
}
