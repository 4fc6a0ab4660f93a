package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// wholeVectors writes the formula for whole vectors, with each operand in memory where
// an instruction allows that.
func (l narrowLoop) wholeVectors(c code) {
	folded := map[int]operand.Mem{}
	for i, in := range c.body {
		if from, ok := folded[i]; ok {
			l.emitFolded(in, from)
			continue
		}
		from, inMemory := l.pool[in.name]
		if in.op == opLoad {
			from, inMemory = l.at(in.name, in.way), true
		}
		users := c.foldable(i)
		switch {
		case inMemory && users != nil && !slices.ContainsFunc(users, func(k int) bool { return folded[k] != operand.Mem{} }):
			for _, k := range users {
				folded[k] = from
			}
		case in.op == opLoad:
			l.VMOVUPS(from, l.vector(in.dst))
		default:
			l.emit(in, false)
		}
	}
	for way, r := range c.results {
		l.VMOVUPS(l.vector(r), l.at("out", way))
		l.watch(r, l.vector(r))
	}
}

// foldable returns the users of instruction i's result, if each takes it only as
// the second argument of a sum, difference or product.
func (c code) foldable(i int) (users []int) {
	r := c.body[i].dst
	for k := i + 1; k < len(c.body); k++ {
		in := c.body[k]
		if at := slices.Index(in.args, r); at >= 0 {
			if at != 1 || slices.Contains(in.args[2:], r) || !slices.Contains([]opcode{opAdd, opSub, opMul, opFMA}, in.op) {
				return nil
			}
			users = append(users, k)
		}
		if in.dst == r {
			break
		}
	}
	return users
}

// emitFolded takes an instruction's second argument from memory.
func (l narrowLoop) emitFolded(in instruction, from operand.Mem) {
	first, dst := l.vector(in.args[0]), l.vector(in.dst)
	switch {
	case in.op != opFMA:
		l.binary(in.op)(from, first, dst)
	case in.dst == in.args[0] && in.dst != in.args[2]:
		l.VFMADD132PS(from, l.vector(in.args[2]), dst)
	default:
		if in.dst != in.args[2] {
			l.VMOVAPS(l.vector(in.args[2]), dst)
		}
		l.VFMADD231PS(from, first, dst)
	}
}

func low(r int) reg.Register { return reg.Vector.Lookup(reg.Index(r), reg.S128) }

// partVectors writes the formula for the ends of the rows. It stores by fours, twos
// and ones, since a masked store takes AMD's cores as long as the whole formula.
func (l narrowLoop) partVectors(c code) {
	l.VMOVUPS(l.field("mask"), l.masks[0])
	if len(c.results) == 2 {
		l.CMPQ(l.field("rest"), operand.U8(16))
		l.JGT(l.ref("Long"))
		l.sharedVector(c.results)
		l.JMP(l.ref("Store"))
		l.mark("Long")
	}
	for _, in := range c.body {
		if in.op == opLoad {
			l.VMASKMOVPS(l.at(in.name, in.way), l.masks[0], l.vector(in.dst))
		} else {
			l.emit(in, true)
		}
	}
	l.mark("Store")
	for _, bytes := range []int{16, 8, 4} {
		skip := fmt.Sprintf("No%d", bytes)
		l.TESTB(operand.U8(bytes), l.field("rest"))
		l.JEQ(l.ref(skip))
		for way, r := range c.results {
			switch to := l.at("out", way); bytes {
			case 16:
				l.VMOVUPS(low(r), to)
				l.VEXTRACTF128(operand.U8(1), l.vector(r), low(r))
			case 8:
				l.VMOVLPS(low(r), to)
				l.VMOVHLPS(low(r), low(r), low(r))
			default:
				l.VMOVSS(low(r), to)
			}
		}
		l.ADDQ(operand.U8(bytes), l.column)
		l.mark(skip)
	}
}

// sharedVector runs the formula once, with the second row's end in the upper half.
func (l narrowLoop) sharedVector(results []int) {
	mask, spare := low(l.registers), l.registers-1
	c := machine{registers: spare, fmaOverFactor: true}.compile(l.prog.root, 1)
	for _, in := range c.body {
		if in.op != opLoad {
			l.emit(in, true)
			continue
		}
		l.VMASKMOVPS(l.at(in.name, 0), mask, low(in.dst))
		l.VMASKMOVPS(l.at(in.name, 1), mask, low(spare))
		l.VINSERTF128(operand.U8(1), low(spare), l.vector(in.dst), l.vector(in.dst))
	}
	l.VMOVAPS(l.vector(c.results[0]), l.vector(results[0]))
	l.VEXTRACTF128(operand.U8(1), l.vector(results[0]), low(results[1]))
}

// loadPart fills one row's half or quarter of a folded vector. It overwrites the mask.
func (p *x86Pass) loadPart(from operand.Mem, part, r int) {
	switch dst := p.vector(r); {
	case p.fold == 2 && part == 0:
		p.VMOVUPS(from, low(r))
	case p.fold == 2:
		p.VINSERTF128(operand.U8(1), from, dst, dst)
	case part == 0:
		p.VBROADCASTSD(from, dst)
	default:
		p.VBROADCASTSD(from, p.masks[0])
		p.VBLENDPD(operand.U8(1<<part), p.masks[0], dst, dst)
	}
}

// storePart must take the parts in order.
func (p *x86Pass) storePart(r, part int, to operand.Mem) {
	if part == p.fold/2 {
		p.VEXTRACTF128(operand.U8(1), p.vector(r), low(r))
	}
	switch {
	case p.fold == 2:
		p.VMOVUPS(low(r), to)
	case part%2 == 0:
		p.VMOVLPS(low(r), to)
	default:
		p.VMOVHPS(low(r), to)
	}
}
