package dfa

import "math"

// Unbounded is the Max of a [Domain] with no longest word.
const Unbounded = math.MaxInt32

// Domain is the words that matter: those of Min to Max symbols that Within, if
// it is set, accepts.
type Domain struct {
	Min, Max int
	Within   *DFA
}

// Contains reports whether w is in the domain.
func (m Domain) Contains(w Word) bool {
	return len(w) >= m.Min && len(w) <= m.Max && (m.Within == nil || m.Within.Run(w) == Accept)
}

// Restrict returns the minimal automaton that is d on the words that Within
// accepts and [Any] elsewhere. Lengths are left to the caller.
func (m Domain) Restrict(d *DFA) (*DFA, error) {
	if m.Within == nil {
		return d.Minimize(), nil
	}
	return Product(d, m.Within, func(c, inside Class) Class {
		if inside != Accept {
			return Any
		}
		return c
	})
}

// First returns the first of the shortest words of the domain's lengths that
// lead d to a state that meets goal. It does not look at Within.
func (m Domain) First(d *DFA, goal func(State) bool) (Word, bool) {
	type place struct {
		state  State
		length int32
	}
	w, ok := shortest(d.width, place{},
		func(p place, s Symbol) place { return place{d.Next(p.state, s), min(p.length+1, int32(m.Min))} },
		func(p place) bool { return int(p.length) == m.Min && goal(p.state) })
	if !ok || len(w) > m.Max {
		return nil, false
	}
	return w, true
}

// Difference returns the first of the shortest words of the domain on which
// got gives a class that want does not allow.
func (m Domain) Difference(want, got *DFA) (Word, bool) {
	want.mustShareAlphabet(got)
	within := m.Within
	if within == nil {
		within = Constant(want.alphabet, Accept)
	}
	want.mustShareAlphabet(within)
	type place struct {
		want, got, within State
		length            int32
	}
	w, ok := shortest(want.width, place{},
		func(p place, s Symbol) place {
			return place{want.Next(p.want, s), got.Next(p.got, s), within.Next(p.within, s), min(p.length+1, int32(m.Min))}
		},
		func(p place) bool {
			return int(p.length) == m.Min && within.classes[p.within] == Accept && !want.classes[p.want].Allows(got.classes[p.got])
		})
	if !ok || len(w) > m.Max {
		return nil, false
	}
	return w, true
}
