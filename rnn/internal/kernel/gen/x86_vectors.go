package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// wholeVectors writes the formula for one vector of each row, with each operand in
// memory where an instruction allows that. It returns what belongs after the loop.
func (l narrowLoop) wholeVectors() (after func()) {
	body := l.code.body
	if l.hopeful {
		body = body[:len(body)-len(l.results)]
	}
	folded := map[int]operand.Mem{}
	for i, in := range body {
		if from, ok := folded[i]; ok {
			l.emitFolded(in, from)
			continue
		}
		from, inMemory := l.pool[in.name]
		if in.op == opLoad {
			from, inMemory = l.at(in.name, in.way), true
		}
		users := l.foldable(i)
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
	if l.hopeful {
		return l.settleIfNeeded(l.code.body[len(body)], l.code.body[len(body)+1])
	}
	l.store(l.results)
	return func() {}
}

func (l narrowLoop) store(results []int) {
	for way, r := range results {
		l.VMOVUPS(l.vector(r), l.at("out", way))
	}
}

// foldable returns the users of instruction i's result, if each takes it only as
// the second argument of a sum, difference or product.
func (l narrowLoop) foldable(i int) (users []int) {
	r := l.code.body[i].dst
	for k := i + 1; k < len(l.code.body); k++ {
		in := l.code.body[k]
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

// settleIfNeeded stores two results as they are, unless a lane is NaN or too small
// to be normal. It returns the code for that case.
func (l narrowLoop) settleIfNeeded(a, b instruction) (after func()) {
	var spare []reg.Register
	for r := len(l.setup); len(spare) < 2; r++ {
		if !slices.Contains(a.args, r) && !slices.Contains(b.args, r) {
			spare = append(spare, l.vector(r))
		}
	}
	for i, in := range []instruction{a, b} {
		l.VANDNPS(l.vector(in.args[0]), l.vector(in.args[2]), spare[i])
		l.VCMPPS(notAtLeast, l.vector(in.args[1]), spare[i], spare[i])
	}
	l.VORPS(spare[1], spare[0], spare[0])
	l.VTESTPS(spare[0], spare[0])
	l.JNE(l.ref("Settle"))
	l.store([]int{a.args[0], b.args[0]})
	l.Label(l.label + "Stored")
	return func() {
		l.Label(l.label + "Settle")
		l.emit(a, false)
		l.emit(b, false)
		l.store(l.results)
		l.JMP(l.ref("Stored"))
	}
}

func low(r int) reg.Register { return reg.Vector.Lookup(reg.Index(r), reg.S128) }

// partVectors writes the formula for the ends of the rows. It stores by fours, twos
// and ones, since a masked store takes AMD's cores as long as the whole formula.
func (l narrowLoop) partVectors() {
	if len(l.results) == 2 {
		l.CMPQ(l.field("rest"), operand.U8(16))
		l.JGT(l.ref("Long"))
		l.sharedVector()
		l.JMP(l.ref("Store"))
		l.Label(l.label + "Long")
	}
	for _, in := range l.code.body {
		if in.op == opLoad {
			l.VMASKMOVPS(l.at(in.name, in.way), l.masks[0], l.vector(in.dst))
		} else {
			l.emit(in, true)
		}
	}
	l.Label(l.label + "Store")
	for _, bytes := range []int{16, 8, 4} {
		skip := fmt.Sprintf("No%d", bytes)
		l.TESTB(operand.U8(bytes), l.field("rest"))
		l.JEQ(l.ref(skip))
		for way, r := range l.results {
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
		l.Label(l.label + skip)
	}
}

// sharedVector runs only the first way, with the second row's end in its upper half.
// Each load of the second way follows that of the first.
func (l narrowLoop) sharedVector() {
	mask := low(l.registers)
	for i, in := range l.code.body {
		switch {
		case in.op == opLoad:
			if l.VMASKMOVPS(l.at(in.name, in.way), mask, low(in.dst)); in.way == 1 {
				first := l.vector(l.code.body[i-1].dst)
				l.VINSERTF128(operand.U8(1), low(in.dst), first, first)
			}
		case in.way == 0:
			l.emit(in, true)
		}
	}
	l.VEXTRACTF128(operand.U8(1), l.vector(l.results[0]), low(l.results[1]))
}
