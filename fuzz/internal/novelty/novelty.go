// Package novelty tells how unlike the states seen so far a hidden state is.
//
// A state is sketched in eight random directions, and the sketch falls in one
// cell of each of a nest of grids. The coarser the first grid whose cell is
// new, the more novel the state. No scale has to be chosen for a model.
package novelty

import (
	"math"
	"math/rand/v2"
)

const (
	// Levels is the number of grids. Each has cells half as wide as the one before.
	Levels = 12

	directions = 8
	// mostTerms bounds the coordinates in a sketch, and so its cost.
	mostTerms = 64
)

// Sketch is a point of eight 16-bit coordinates, and a tag. Points with
// different tags share no cell.
type Sketch struct{ low, high, tag uint64 }

// Map remembers the cells visited, one bit each. A collision only makes a
// state look less novel.
type Map struct {
	terms  [][directions]term
	offset [directions]float32
	seen   []uint64
	shift  uint
}

type term struct {
	index  int32
	weight float32
}

// New returns an empty map for about the given number of states of that width.
func New(r *rand.Rand, width, states int) *Map {
	bits := uint(12)
	for 1<<bits < 8*Levels*states && bits < 23 {
		bits++
	}
	m := &Map{seen: make([]uint64, 1<<bits/64), shift: 64 - bits}
	order := r.Perm(width)
	m.terms = make([][directions]term, (min(width, mostTerms)+directions-1)/directions)
	for i := range len(m.terms) * directions {
		m.terms[i/directions][i%directions] = term{int32(order[i%width]), float32(r.IntN(2)*2 - 1)}
	}
	for d := range m.offset {
		// Adding 1.5 * 2^14 leaves a sum in the low bits, in units of 2^-9.
		m.offset[d] = 3<<13 + float32(r.IntN(1<<16))/512
	}
	return m
}

// Sketch places a state.
func (m *Map) Sketch(state []float32, tag uint64) Sketch {
	var a, b, c, d, e, f, g, h float32
	for i := range m.terms {
		t := &m.terms[i]
		a += float32(t[0].weight * state[t[0].index])
		b += float32(t[1].weight * state[t[1].index])
		c += float32(t[2].weight * state[t[2].index])
		d += float32(t[3].weight * state[t[3].index])
		e += float32(t[4].weight * state[t[4].index])
		f += float32(t[5].weight * state[t[5].index])
		g += float32(t[6].weight * state[t[6].index])
		h += float32(t[7].weight * state[t[7].index])
	}
	o := &m.offset
	return Sketch{
		fixed(a+o[0]) | fixed(b+o[1])<<16 | fixed(c+o[2])<<32 | fixed(d+o[3])<<48,
		fixed(e+o[4]) | fixed(f+o[5])<<16 | fixed(g+o[6])<<32 | fixed(h+o[7])<<48,
		(tag + 1) * 0xd6e8feb86659fd93,
	}
}

func fixed(x float32) uint64 {
	// The bits of a NaN differ between processors.
	if x != x {
		return 0
	}
	return uint64(uint16(math.Float32bits(x)))
}

func (m *Map) cell(s Sketch, level int) uint64 {
	mask := uint64(uint16(0xffff)<<(Levels-level)) * 0x0001000100010001
	x := (s.low&mask ^ s.tag) * 0x9e3779b97f4a7c15
	x = (x ^ x>>29 + s.high&mask + uint64(level)) * 0xbf58476d1ce4e5b9
	return (x ^ x>>32) * 0x94d049bb133111eb >> m.shift
}

// Seen reports whether the sketch's cell in that grid has been visited.
func (m *Map) Seen(s Sketch, level int) bool {
	cell := m.cell(s, level)
	return m.seen[cell/64]>>(cell%64)&1 != 0
}

// Unseen sets bit k if sketches[list[k]] is not Seen, for a list of at most 64. Having
// no branch to mispredict, it waits for all their cells at once.
func (m *Map) Unseen(sketches []Sketch, list []int32, level int) (set uint64) {
	for k, i := range list {
		cell := m.cell(sketches[i], level)
		set |= ^m.seen[cell/64] >> (cell % 64) & 1 << (k % 64)
	}
	return set
}

// Visit marks the sketch's cell in every grid from that level on.
func (m *Map) Visit(s Sketch, level int) {
	for ; level < Levels; level++ {
		cell := m.cell(s, level)
		m.seen[cell/64] |= 1 << (cell % 64)
	}
}
