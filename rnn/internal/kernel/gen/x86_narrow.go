package main

import (
	"fmt"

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
	label string
	// hopeful says that results seldom need settling.
	hopeful  bool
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
			l := narrowLoop{p, p.compile(prog.root, layout.ways), fmt.Sprintf("%s%d", prog.label, layout.ways), prog.function == "Tanh" && layout.ways == 2, map[string][]reg.Register{}}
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
	settle := l.wholeVectors()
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
	l.JMP(l.ref("Done"))
	settle()
	l.Label(l.label + "Done")
}

func (l narrowLoop) at(name string, way int) operand.Mem {
	return operand.Mem{Base: l.pointers[name][way], Index: l.column, Scale: 1}
}
