package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// narrowLoop writes AVX2's loop for one formula, over height rows at a time. A formula
// is a long chain, so its speed is set by how many copies fit in the core's window, and
// every instruction counts. Each row of each operand therefore has a pointer of its own,
// and the counters stay in the arguments.
type narrowLoop struct {
	*x86Pass
	prog     program
	height   int
	pointers map[string][]reg.Register
}

func (p *x86Pass) narrowProgram(prog program) {
	left := p.start(prog)
	p.hopeful = prog.common && prog.function == "Tanh"
	// Emit watches for Remember too.
	if p.watching = p.hopeful && prog.formula != "Remember"; p.watching {
		p.VPCMPEQD(p.vector(plain), p.vector(plain), p.vector(plain))
	}
	for _, p.layout = range p.layouts {
		switch {
		case !prog.common && p.ways > 1:
		case p.fold > 1:
			p.loop(prog, left)
			p.MOVQ(left, p.field("rows"))
			p.MOVQ(p.index, p.field("index"))
		default:
			p.column = p.GP64()
			narrowLoop{p, prog, p.ways, map[string][]reg.Register{}}.write()
		}
	}
	if p.watching {
		p.VPTEST(p.pool["topBit"], p.vector(plain))
		p.SETCC(p.field("unsettled"))
	}
	// The collector would fault on a pointer past the index's end.
	p.MOVQ(operand.U32(0), p.field("index"))
	p.finish()
}

// plain is the register in which a watching program keeps topBit set, while every
// result's size is between 2^-63 and 2^65.
const plain = 15

// unmasked returns what to compute where no lane is masked. What comes of a tanh seldom
// needs settling, so a hopeful program only watches for that, and leaves it to its caller.
func (p *x86Pass) unmasked(prog program) *node {
	if p.hopeful {
		return prog.root.args[0]
	}
	return prog.root
}

// watch notes a result. A plain one's exponent begins 01 or 10, so adding 01 sets its top bit.
func (p *x86Pass) watch(r int, scratch reg.Register) {
	if p.watching {
		p.VPADDD(p.pool["secondBit"], p.vector(r), scratch)
		p.VPAND(scratch, p.vector(plain), p.vector(plain))
	}
}

func (l narrowLoop) ref(suffix string) operand.LabelRef {
	return operand.LabelRef(fmt.Sprintf("%s%d%s", l.prog.label, l.height, suffix))
}

func (l narrowLoop) mark(suffix string) { l.Label(string(l.ref(suffix))) }

func (l narrowLoop) write() {
	ways, operands := l.height, l.compile(l.prog.root, 1).operands
	l.CMPQ(l.field("rows"), operand.U8(ways))
	l.JLT(l.ref("Done"))
	bulk := l.prog.common && l.prog.narrowWays() > ways
	if span := l.prog.narrowWays() / ways * 4 * l.lanes; bulk {
		l.MOVQ(l.field("whole"), l.column)
		l.ANDQ(operand.I32(-span), l.column)
		l.MOVQ(l.column, l.field("bulk"))
	}
	for _, name := range operands {
		l.pointers[name] = []reg.Register{l.rows[name]}
		for way := 1; way < ways; way++ {
			r := l.GP64()
			if l.pointers[name] = append(l.pointers[name], r); name != "a" {
				l.MOVQ(l.pointers[name][way-1], r)
				l.ADDQ(l.field(name+"Stride"), r)
			}
		}
	}
	l.mark("Rows")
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
	// Whole vectors need no mask, and may take its register.
	all := machine{registers: 16, fmaOverFactor: true}
	if l.watching {
		all.registers = plain
	}
	if bulk {
		l.along("bulk", all.compile(l.unmasked(l.prog), l.prog.narrowWays()))
	}
	l.along("whole", all.compile(l.unmasked(l.prog), ways))
	l.CMPQ(l.field("rest"), operand.U8(0))
	l.JEQ(l.ref("Next"))
	l.partVectors(l.compile(l.prog.root, ways))

	l.mark("Next")
	for _, name := range operands {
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
	l.mark("Done")
}

// along runs c along the rows, up to the column that the field end gives.
func (l narrowLoop) along(end string, c code) {
	l.CMPQ(l.column, l.field(end))
	l.JGE(l.ref(end + "Done"))
	l.mark(end)
	l.wholeVectors(c)
	l.ADDQ(operand.U32(len(c.results)/l.height*4*l.lanes), l.column)
	l.CMPQ(l.column, l.field(end))
	l.JLT(l.ref(end))
	l.mark(end + "Done")
}

// at addresses a way's vector. The ways go down the rows, and then along them.
func (l narrowLoop) at(name string, way int) operand.Mem {
	return operand.Mem{Base: l.pointers[name][way%l.height], Index: l.column, Scale: 1, Disp: way / l.height * 4 * l.lanes}
}
