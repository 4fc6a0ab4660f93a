package dfa

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
)

// Edge is every transition from one state to another.
type Edge struct {
	To      State
	Symbols []Symbol
}

// Edges groups the transitions out of q by target, in order of first symbol.
func (d *DFA) Edges(q State) []Edge {
	var edges []Edge
	index := map[State]int{}
	for s := range Symbol(d.width) {
		to := d.Next(q, s)
		i, seen := index[to]
		if !seen {
			i, index[to], edges = len(edges), len(edges), append(edges, Edge{To: to})
		}
		edges[i].Symbols = append(edges[i].Symbols, s)
	}
	return edges
}

func (d *DFA) allEdges() [][]Edge {
	edges := make([][]Edge, d.States())
	for q := range edges {
		edges[q] = d.Edges(State(q))
	}
	return edges
}

// Count returns how many words of each length from 0 to maxLength have class c.
func (d *DFA) Count(c Class, maxLength int) []*big.Int {
	edges := d.allEdges()
	ways := make([]big.Int, d.States())
	ways[Start].SetInt64(1)
	counts := make([]*big.Int, maxLength+1)
	var term big.Int
	for length := range counts {
		counts[length] = new(big.Int)
		next := make([]big.Int, len(ways))
		for q := range ways {
			if d.classes[q] == c {
				counts[length].Add(counts[length], &ways[q])
			}
			for _, e := range edges[q] {
				next[e.To].Add(&next[e.To], term.Mul(term.SetInt64(int64(len(e.Symbols))), &ways[q]))
			}
		}
		ways = next
	}
	return counts
}

// wide is fraction * 2^exponent. Counts of words overflow a float64, and two
// states' counts can differ by more than its whole range.
type wide struct {
	fraction float64
	exponent int
}

// Sampler draws words of one class, uniformly among those of a given length up
// to float64 rounding. It is immutable, and holds 16 bytes for each state and
// length.
type Sampler struct {
	edges [][]Edge
	// ways[n][q] counts the suffixes of length n that lead from q to the class.
	ways    [][]wide
	lengths []int
}

// NewSampler prepares to draw words of class c and at most maxLength symbols.
func (d *DFA) NewSampler(c Class, maxLength int) *Sampler {
	s := &Sampler{edges: d.allEdges()}
	for n := range maxLength + 1 {
		row := make([]wide, d.States())
		for q := range row {
			if n > 0 {
				row[q] = total(s.edges[q], s.ways[n-1])
			} else if d.classes[q] == c {
				row[q].fraction = 1
			}
		}
		s.ways = append(s.ways, row)
		if row[Start].fraction > 0 {
			s.lengths = append(s.lengths, n)
		}
	}
	return s
}

func total(edges []Edge, ways []wide) wide {
	top, sum := 0, 0.0
	for _, e := range edges {
		top = max(top, ways[e.To].exponent)
	}
	for _, e := range edges {
		sum += share(e, ways, top)
	}
	if sum == 0 {
		return wide{}
	}
	fraction, exponent := math.Frexp(sum)
	return wide{fraction, exponent + top}
}

// share counts the suffixes that begin with e, in units of 2^exponent.
func share(e Edge, ways []wide, exponent int) float64 {
	return math.Ldexp(float64(len(e.Symbols))*ways[e.To].fraction, ways[e.To].exponent-exponent)
}

// Lengths returns, in order, the lengths at which the class has a word.
func (s *Sampler) Lengths() []int { return slices.Clone(s.lengths) }

// Draw returns a word of exactly that length, if the class has one.
func (s *Sampler) Draw(r *rand.Rand, length int) (Word, bool) { return s.DrawFrom(r, Start, length) }

// DrawFrom returns a suffix of exactly that length that leads from q to the class.
func (s *Sampler) DrawFrom(r *rand.Rand, q State, length int) (Word, bool) {
	if length < 0 || length >= len(s.ways) || s.ways[length][q].fraction == 0 {
		return nil, false
	}
	w := make(Word, length)
	for i := range w {
		here, after := s.ways[length-i][q], s.ways[length-i-1]
		left := float64(r.Float64() * here.fraction)
		var chosen Edge
		for _, e := range s.edges[q] {
			if after[e.To].fraction > 0 {
				chosen, left = e, left-share(e, after, here.exponent)
				if left < 0 {
					break
				}
			}
		}
		w[i], q = chosen.Symbols[r.IntN(len(chosen.Symbols))], chosen.To
	}
	return w, true
}
