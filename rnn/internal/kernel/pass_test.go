package kernel

import (
	"slices"
	"testing"
)

var passCases = []struct {
	name  string
	funcs []Func
	call  func(p *Pass, index []int32, out, a Rows, in [4]Rows)
}{
	{"Gate", []Func{Sigmoid, HardSigmoid}, func(p *Pass, index []int32, out, a Rows, in [4]Rows) {
		p.Gate(index, out, a, in[0])
	}},
	{"Activate", []Func{Tanh, Sigmoid, ReLU, HardSigmoid}, func(p *Pass, index []int32, out, a Rows, in [4]Rows) {
		p.Activate(index, out, a, in[0])
	}},
	{"Blend", []Func{Tanh, Sigmoid, ReLU}, func(p *Pass, index []int32, out, a Rows, in [4]Rows) {
		p.Blend(index, out, a, in[0], in[1], in[2], in[3])
	}},
	{"Accumulate", []Func{Tanh, Sigmoid, ReLU}, func(p *Pass, index []int32, out, a Rows, in [4]Rows) {
		p.Accumulate(index, out, a, in[0], in[1], in[2], in[3])
	}},
	{"Scale", []Func{Identity, Tanh, Sigmoid, ReLU}, func(p *Pass, index []int32, out, _ Rows, in [4]Rows) {
		for i := range index {
			index[i] = int32(i)
		}
		p.Scale(index, out, in[0], in[1])
	}},
}

// passOutput runs a case on seeded operands, over its first input if inPlace,
// and returns the output with its sentinels.
func passOutput(which int, p Pass, rows int, inPlace bool) []float32 {
	const ids = 3
	value := oddValues(uint64(rows*100 + p.Cols))
	a, out := newFenced(ids, p.Cols, value), newFenced(rows, p.Cols, value)
	var in [4]Rows
	for i := range in {
		in[i] = newFenced(rows, p.Cols+i, value).Rows
	}
	if inPlace {
		in[0] = out.Rows
	}
	index := make([]int32, rows)
	for i := range index {
		index[i] = int32((i + i/4) % ids)
	}
	passCases[which].call(&p, index, out.Rows, a.Rows, in)
	return out.all
}

func TestPassesEqualThePortableCode(t *testing.T) {
	// The sizes lie on both sides of every vector length and group of rows.
	rowCounts := []int{1, 3, 4, 7, 8, 15, 16, 17, 47}
	if testing.Short() {
		rowCounts = []int{1, 31}
	}
	for which, c := range passCases {
		for _, f := range c.funcs {
			for _, cols := range []int{1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 20, 21, 24, 25, 32, 35} {
				for i, rows := range rowCounts {
					p := Pass{ISA: Portable, Func: f, Alpha: 0.2, Beta: 0.5, Cols: cols}
					inPlace := (i+cols)%2 == 0
					want := passOutput(which, p, rows, inPlace)
					for _, p.ISA = range slices.DeleteFunc(Supported(), func(isa ISA) bool { return isa == Portable }) {
						got := passOutput(which, p, rows, inPlace)
						if at := firstDifference(got, want, c.name == "Gate"); at >= 0 {
							t.Fatalf("%v %s, function %d, %dx%d: value %d is %x, want %x", p.ISA, c.name, f, rows, cols, at, got[at], want[at])
						}
					}
				}
			}
		}
	}
}

func TestPassRefusesShortRows(t *testing.T) {
	for _, isa := range Supported() {
		p, one, two := Pass{ISA: isa, Func: Tanh, Cols: 4}, NewRows(1, 4), NewRows(2, 4)
		mustPanic(t, isa.String()+" output", func() { p.Activate([]int32{0, 0}, one, two, two) })
		mustPanic(t, isa.String()+" input", func() { p.Activate([]int32{0, 0}, two, two, one) })
		mustPanic(t, isa.String()+" high index", func() { p.Activate([]int32{0, 2}, two, two, two) })
		mustPanic(t, isa.String()+" negative index", func() { p.Activate([]int32{-1}, two, two, two) })
	}
}
