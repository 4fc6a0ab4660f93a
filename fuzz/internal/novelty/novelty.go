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
	// Each direction is the sum of its terms, taken with alternating signs.
	terms  [][directions]uint32
	offset [directions]float32
	seen   []uint64
	shift  uint
}

// Reset makes m an empty map for about the given number of states of that width.
func (m *Map) Reset(r *rand.Rand, width, states int) {
	bits := uint(12)
	for 1<<bits < 8*Levels*states && bits < 23 {
		bits++
	}
	m.seen, m.shift = append(m.seen[:0], make([]uint64, 1<<bits/64)...), 64-bits
	order := r.Perm(width)
	m.terms = make([][directions]uint32, (min(width, mostTerms)+directions-1)/directions)
	for i := range len(m.terms) * directions {
		m.terms[i/directions][i%directions] = uint32(order[i%width])
	}
	for d := range m.offset {
		// Adding 1.5 * 2^14 leaves a sum in the low bits, in units of 2^-9.
		m.offset[d] = 3<<13 + float32(r.IntN(1<<16))/512
	}
}

// Sketch places a state.
func (m *Map) Sketch(state []float32, tag uint64) Sketch {
	var a, b, c, d, e, f, g, h float32
	for i := range m.terms {
		t := &m.terms[i]
		a, b, c, d = state[t[0]]-a, state[t[1]]-b, state[t[2]]-c, state[t[3]]-d
		e, f, g, h = state[t[4]]-e, state[t[5]]-f, state[t[6]]-g, state[t[7]]-h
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

// Coarsest sets levels[i] to the first grid in which the cell of sketches[i] is new, or
// to Levels. It can bisect, since a visited cell lies within a visited cell of each
// coarser grid.
func (m *Map) Coarsest(levels []byte, sketches []Sketch) {
	clear(levels)
	// The steps add up to Levels. Within one, no cache miss waits for another.
	for _, step := range [...]byte{6, 3, 2, 1} {
		for i, s := range sketches {
			cell := m.cell(s, int(levels[i]+step-1))
			levels[i] += step * byte(m.seen[cell/64]>>(cell%64)&1)
		}
	}
}

// Visit marks the sketch's cell in every grid from that level on.
func (m *Map) Visit(s Sketch, level int) {
	for ; level < Levels; level++ {
		cell := m.cell(s, level)
		m.seen[cell/64] |= 1 << (cell % 64)
	}
}
