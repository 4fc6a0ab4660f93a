package chart

import (
	"math/rand/v2"

	"github.com/rnncheck/rnncheck/dfa"
)

// Symbol draws a symbol. Half the draws favour no group, so that one special
// symbol among thousands of plain ones comes up often.
func (c *Chart) Symbol(r *rand.Rand) dfa.Symbol {
	if r.Uint32()&1 == 0 {
		return dfa.Symbol(r.IntN(c.Alphabet().Size()))
	}
	return c.member(r, r.IntN(len(c.Groups)))
}

func (c *Chart) member(r *rand.Rand, group int) dfa.Symbol {
	return c.Groups[group][r.IntN(len(c.Groups[group]))]
}

// State draws one of the reached states.
func (c *Chart) State(r *rand.Rand) dfa.State { return c.Reached[r.IntN(len(c.Reached))] }

// Wander appends n random symbols to w, which has led to q. Each call has its
// own habits: how much it repeats itself, and whether it keeps out of traps.
func (c *Chart) Wander(r *rand.Rand, w dfa.Word, q dfa.State, n int) dfa.Word {
	const tries = 8
	period, habit, wary := 1+r.IntN(1+r.IntN(4)), r.IntN(8), r.IntN(3) > 0
	for range n {
		var s dfa.Symbol
		if len(w) >= period && r.IntN(8) < habit {
			s = w[len(w)-period]
		} else {
			s = c.Symbol(r)
		}
		for try := 0; try < tries && !c.Trap(q); try++ {
			if to := c.Next(q, s); c.Needs(to) < Never && (!wary || !c.Trap(to)) {
				break
			}
			s = c.Symbol(r)
		}
		w, q = append(w, s), c.Next(q, s)
	}
	return w
}

// Turn appends to w a shortest word from q to another class, if there is one.
func (c *Chart) Turn(r *rand.Rand, w dfa.Word, q dfa.State) dfa.Word {
	for !c.Trap(q) {
		next := c.out[q]
		if w, q = append(w, c.member(r, int(next.group))), next.state; next.distance == 1 {
			break
		}
	}
	return w
}

// Finish appends to w, which has led to q, what it needs to matter.
func (c *Chart) Finish(r *rand.Rand, w dfa.Word, q dfa.State) dfa.Word {
	if c.Needs(q) == 0 {
		return w
	}
	return c.Turn(r, w, q)
}

// Ending draws a short suffix for a word that has led to q. A model that has
// lost its place acts as if in some other state, so half the endings are ones
// that would change the class from another.
func (c *Chart) Ending(r *rand.Rand, q dfa.State) dfa.Word {
	w := make(dfa.Word, 0, 8)
	switch r.IntN(4) {
	case 0:
		w = c.Turn(r, w, q)
	case 1, 2:
		w = c.Turn(r, w, c.State(r))
	}
	w = c.Wander(r, w, c.Walk(q, w), r.IntN(3)+max(0, 2-len(w)))
	return c.Finish(r, w, c.Walk(q, w))
}
