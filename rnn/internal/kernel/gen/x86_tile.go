package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lines addresses equally spaced rows with one base register for every four.
type lines struct {
	bases          []reg.Register
	stride, triple reg.Register
	offset         int
}

func (l lines) from(offset int) lines {
	l.offset = offset
	return l
}

func (x *x86) lines(start reg.Register, stride operand.Mem, count int) lines {
	l := lines{bases: []reg.Register{start}}
	if count > 1 {
		l.stride = x.GP64()
		x.MOVQ(stride, l.stride)
	}
	if count > 3 {
		l.triple = x.GP64()
		x.LEAQ(operand.Mem{Base: l.stride, Index: l.stride, Scale: 2}, l.triple)
	}
	for i := 4; i < count; i += 4 {
		next := x.GP64()
		x.LEAQ(operand.Mem{Base: l.bases[i/4-1], Index: l.stride, Scale: 4}, next)
		l.bases = append(l.bases, next)
	}
	return l
}

func (l lines) at(i int) operand.Mem {
	m := operand.Mem{Base: l.bases[i/4], Disp: l.offset}
	switch i % 4 {
	case 1, 2:
		return m.Idx(l.stride, uint8(i%4))
	case 3:
		return m.Idx(l.triple, 1)
	}
	return m
}

func (x *x86) advance(l lines, bytes int) {
	for _, base := range l.bases {
		x.ADDQ(operand.U32(bytes), base)
	}
}

func (x *x86) tiles() {
	x.begin("tile")
	var codes []int
	var labels []string
	for _, s := range x.shapes() {
		codes, labels = append(codes, s.code), append(labels, s.label)
	}
	x.branch(codes, labels)
	for _, s := range x.shapes() {
		x.tile(s)
	}
}

// row returns the address of a matrix's row. It overwrites the row's number.
func (x *x86) row(number reg.Register, start, stride operand.Mem) reg.Register {
	x.IMULQ(stride, number)
	x.ADDQ(start, number)
	return number
}

func (x *x86) copyOf(from operand.Op) reg.Register {
	r := x.GP64()
	x.MOVQ(from, r)
	return r
}

// startSums loads a tile's first sums: the bias, or each word's own row.
func (x *x86) startSums(s shape, first reg.Register, sum func(row, col int) reg.Register) {
	load := func(row int, from reg.Register) {
		for col := range s.width {
			x.VMOVUPS(operand.Mem{Base: from, Disp: 4 * x.lanes * col}, sum(row, col))
		}
	}
	index := x.get("index")
	x.TESTQ(index, index)
	x.JNE(operand.LabelRef(s.label + "Indexed"))
	load(0, x.get("start"))
	for row := 1; row < s.height; row++ {
		for col := range s.width {
			x.VMOVAPS(sum(0, col), sum(row, col))
		}
	}
	x.JMP(operand.LabelRef(s.label + "Started"))
	x.Label(s.label + "Indexed")
	for row := range s.height {
		id := x.GP64()
		x.MOVLQSX(operand.Mem{Base: index, Index: first, Scale: 4, Disp: 4 * row}, id)
		load(row, x.row(id, x.field("start"), x.field("startStride")))
	}
	x.Label(s.label + "Started")
}

// storeSums takes nil for no limits.
func (x *x86) storeSums(s shape, out, limits reg.Register) {
	low, high := x.vector(s.height*s.width), x.vector(s.height*s.width+1)
	if limits != nil {
		x.VBROADCASTSS(operand.Mem{Base: limits}, low)
		x.VBROADCASTSS(operand.Mem{Base: limits, Disp: 4}, high)
	}
	for row := range s.height {
		if row > 0 {
			x.ADDQ(x.field("outStride"), out)
		}
		for col := range s.width {
			sum := x.vector(row*s.width + col)
			if limits != nil {
				// In this order a NaN stays.
				x.VMAXPS(sum, low, sum)
				x.VMINPS(sum, high, sum)
			}
			x.VMOVUPS(sum, operand.Mem{Base: out, Disp: 4 * x.lanes * col})
		}
	}
}

func (x *x86) tile(s shape) {
	sum := func(row, col int) reg.Register { return x.vector(row*s.width + col) }
	x.Label(s.label)
	// The widest of the tallest tiles do the work of a large matrix, and fetch
	// its next panel from a far cache meanwhile.
	var ahead reg.Register
	if x.wide() && s.height == heights[0] && s.width == x.widths[0] {
		ahead = x.get("ahead")
	}
	first := x.get("first")
	x.Label(s.label + "Rows")
	x.startSums(s, first, sum)
	factors, parts := x.GP64(), x.get("count")
	x.LEAQ(x.field("factors"), factors)
	x.Label(s.label + "Factors")
	factor := func(name string) operand.Mem {
		return operand.Mem{Symbol: operand.Symbol{Name: "factorArgs_" + name}, Base: factors}
	}
	inputs := x.lines(x.row(x.copyOf(first), factor("x"), factor("xStride")), factor("xStride"), s.height)
	weights, left := x.lines(x.copyOf(factor("w")), factor("wStride"), s.width), x.copyOf(factor("depth"))
	for _, terms := range []int{4, 1} {
		// Only the tall tiles, which do nearly all of a batch, are unrolled.
		if terms > 1 && s.height < 4 {
			continue
		}
		label := fmt.Sprintf("%sBy%d", s.label, terms)
		x.SUBQ(operand.U8(terms), left)
		x.JLT(operand.LabelRef(label + "Done"))
		x.Label(label)
		for k := range terms {
			x.term(s, inputs.from(4*k), weights.from(4*x.lanes*k), sum)
		}
		if ahead != nil && terms > 1 {
			x.PREFETCHT1(operand.Mem{Base: ahead})
			x.PREFETCHT1(operand.Mem{Base: ahead, Disp: 64})
			x.ADDQ(x.field("aheadStep"), ahead)
		}
		x.advance(inputs, 4*terms)
		x.advance(weights, 4*x.lanes*terms)
		x.SUBQ(operand.U8(terms), left)
		x.JGE(operand.LabelRef(label))
		x.Label(label + "Done")
		x.ADDQ(operand.U8(terms), left)
	}
	x.LEAQ(factor("_size"), factors)
	x.DECQ(parts)
	x.JNZ(operand.LabelRef(s.label + "Factors"))

	out, limits := x.row(x.copyOf(first), x.field("out"), x.field("outStride")), x.get("limits")
	x.TESTQ(limits, limits)
	x.JEQ(operand.LabelRef(s.label + "Unclamped"))
	x.storeSums(s, out, limits)
	x.JMP(operand.LabelRef(s.label + "Stored"))
	x.Label(s.label + "Unclamped")
	x.storeSums(s, out, nil)
	x.Label(s.label + "Stored")
	x.ADDQ(operand.U8(s.height), first)
	x.CMPQ(first, x.field("end"))
	x.JLT(operand.LabelRef(s.label + "Rows"))
	x.finish()
}

// term adds one product to every sum, holding the tile's shorter side in
// registers and streaming the longer.
func (x *x86) term(s shape, inputs, weights lines, sum func(row, col int) reg.Register) {
	streamed := x.vector(s.height * s.width)
	held := func(i int) reg.Register { return x.vector(s.height*s.width + 1 + i) }
	if s.width <= s.height {
		for col := range s.width {
			x.VMOVUPS(weights.at(col), held(col))
		}
		for row := range s.height {
			x.VBROADCASTSS(inputs.at(row), streamed)
			for col := range s.width {
				x.VFMADD231PS(held(col), streamed, sum(row, col))
			}
		}
		return
	}
	for row := range s.height {
		x.VBROADCASTSS(inputs.at(row), held(row))
	}
	for col := range s.width {
		x.VMOVUPS(weights.at(col), streamed)
		for row := range s.height {
			x.VFMADD231PS(streamed, held(row), sum(row, col))
		}
	}
}
