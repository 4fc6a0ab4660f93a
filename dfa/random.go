package dfa

import "math/rand/v2"

// Random returns a random binary automaton in which every state is reachable.
// With two or more symbols it is nearly always minimal, or close to it.
func Random(r *rand.Rand, alphabet *Alphabet, states int) *DFA {
	d := &DFA{alphabet, alphabet.Size(), make([]State, states*alphabet.Size()), make([]Class, states)}
	for i := range d.next {
		d.next[i] = State(r.IntN(states))
	}
	// Each state takes over one unclaimed transition of an earlier state.
	var free []int
	for q := range states {
		if q > 0 {
			i := r.IntN(len(free))
			d.next[free[i]] = State(q)
			free[i], free = free[len(free)-1], free[:len(free)-1]
		}
		for s := range d.width {
			free = append(free, q*d.width+s)
		}
		d.classes[q] = Class(r.IntN(2))
	}
	return d
}
