package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// narrowLoop writes AVX2's loop for one formula. A formula is a long chain, so its
// speed is set by how many copies fit in the core's window, and every instruction
// counts. Each row of each operand therefore has a pointer of its own, and the
// counters stay in the arguments.
type narrowLoop struct {
	*x86Pass
	code
	label    string
	pointers map[string][]reg.Register
}

func (p *x86Pass) narrowProgram(prog program) {
	p.Label(prog.label)
	p.rows, p.column = map[string]reg.Register{}, p.GP64()
	for _, name := range p.compile(prog.root, 1).operands {
		p.rows[name] = p.get(name)
	}
	for _, layout := range p.layouts {
		if prog.common || layout.ways == 1 {
			l := narrowLoop{p, p.compile(prog.root, layout.ways), fmt.Sprintf("%s%d", prog.label, layout.ways), map[string][]reg.Register{}}
			l.write(layout.ways)
		}
	}
	// The collector would fault on a pointer past the index's end.
	p.MOVQ(operand.U32(0), p.field("index"))
	p.finish()
}

func (l narrowLoop) ref(suffix string) operand.LabelRef { return operand.LabelRef(l.label + suffix) }

func (l narrowLoop) write(ways int) {
	l.CMPQ(l.field("rows"), operand.U8(ways))
	l.JLT(l.ref("Done"))
	for _, in := range l.setup {
		l.emit(in, false)
	}
	for _, name := range l.operands {
		l.pointers[name] = []reg.Register{l.rows[name]}
		for way := 1; way < ways; way++ {
			r := l.GP64()
			if l.pointers[name] = append(l.pointers[name], r); name != "a" {
				l.MOVQ(l.pointers[name][way-1], r)
				l.ADDQ(l.field(name+"Stride"), r)
			}
		}
	}
	l.Label(l.label + "Rows")
	if rows, indexed := l.pointers["a"]; indexed {
		l.MOVQ(l.field("index"), l.column)
		for way, r := range rows {
			l.MOVLQSX(operand.Mem{Base: l.column, Disp: 4 * way}, r)
			l.IMULQ(l.field("aStride"), r)
			l.ADDQ(l.field("a"), r)
		}
		l.ADDQ(operand.U8(4*ways), l.column)
		l.MOVQ(l.column, l.field("index"))
	}
	l.XORQ(l.column, l.column)
	l.CMPQ(l.field("whole"), operand.U8(0))
	l.JEQ(l.ref("Rest"))
	l.Label(l.label + "Whole")
	l.wholeVectors()
	l.ADDQ(operand.U8(4*l.lanes), l.column)
	l.CMPQ(l.column, l.field("whole"))
	l.JLT(l.ref("Whole"))
	l.CMPQ(l.field("rest"), operand.U8(0))
	l.JEQ(l.ref("Next"))
	l.Label(l.label + "Rest")
	l.partVectors()

	l.Label(l.label + "Next")
	for _, name := range l.operands {
		if name != "a" {
			l.MOVQ(l.field(name+"Stride"), l.column)
			for _, r := range l.pointers[name] {
				l.LEAQ(operand.Mem{Base: r, Index: l.column, Scale: uint8(ways)}, r)
			}
		}
	}
	l.SUBQ(operand.U8(ways), l.field("rows"))
	l.CMPQ(l.field("rows"), operand.U8(ways))
	l.JGE(l.ref("Rows"))
	l.Label(l.label + "Done")
}

func (l narrowLoop) at(name string, way int) operand.Mem {
	return operand.Mem{Base: l.pointers[name][way], Index: l.column, Scale: 1}
}

// wholeVectors folds a load into the sum or product that uses it, where it can.
func (l narrowLoop) wholeVectors() {
	folded := map[int]operand.Mem{}
	for i, in := range l.code.body {
		from, ok := folded[i]
		switch {
		case ok:
			l.binary(in.op)(from, l.vector(in.args[0]), l.vector(in.dst))
		case in.op != opLoad:
			l.emit(in, false)
		default:
			if user, only := l.onlyUse(i); only {
				folded[user] = l.at(in.name, in.way)
			} else {
				l.VMOVUPS(l.at(in.name, in.way), l.vector(in.dst))
			}
		}
	}
	for way, r := range l.results {
		l.VMOVUPS(l.vector(r), l.at("out", way))
	}
}

// onlyUse reports whether instruction i's result is only the second argument of
// one sum or product, and which.
func (l narrowLoop) onlyUse(i int) (user int, ok bool) {
	r := l.code.body[i].dst
	for k := i + 1; k < len(l.code.body); k++ {
		in := l.code.body[k]
		if slices.Contains(in.args, r) {
			if ok || in.op != opAdd && in.op != opMul || in.args[0] == r {
				return 0, false
			}
			user, ok = k, true
		}
		if in.dst == r {
			break
		}
	}
	return user, ok
}

// partVectors stores by fours, twos and ones, since a masked store takes AMD's
// cores as long as the whole formula.
func (l narrowLoop) partVectors() {
	for _, in := range l.code.body {
		if in.op == opLoad {
			l.VMASKMOVPS(l.at(in.name, in.way), l.masks[0], l.vector(in.dst))
		} else {
			l.emit(in, true)
		}
	}
	for _, bytes := range []int{16, 8, 4} {
		skip := fmt.Sprintf("No%d", bytes)
		l.TESTB(operand.U8(bytes), l.field("rest"))
		l.JEQ(l.ref(skip))
		for way, r := range l.results {
			switch low, to := reg.Vector.Lookup(reg.Index(r), reg.S128), l.at("out", way); bytes {
			case 16:
				l.VMOVUPS(low, to)
				l.VEXTRACTF128(operand.U8(1), l.vector(r), low)
			case 8:
				l.VMOVLPS(low, to)
				l.VMOVHLPS(low, low, low)
			default:
				l.VMOVSS(low, to)
			}
		}
		l.ADDQ(operand.U8(bytes), l.column)
		l.Label(l.label + skip)
	}
}
