package main

import (
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMPPS.
const (
	unordered = operand.U8(3)
	notLess   = operand.U8(0x15)
)

// x86Pass is the state of the function that runs every formula.
type x86Pass struct {
	*x86
	pool map[string]operand.Mem
	// mask selects the lanes of a row's last, partial vector.
	mask   reg.Register
	column reg.Register
	rows   map[string]reg.Register
}

func (x *x86) passes() {
	p := &x86Pass{x86: x, pool: map[string]operand.Mem{}, mask: x.vector(15)}
	m := machine{registers: 15, fmaOverFactor: true}
	if x.wide() {
		m.registers, p.mask = 32, reg.K1
	}
	all := programs(m)
	pool := x.data(all, p.pool)

	x.begin("pass")
	rest, scratch := x.get("rest"), x.GP64()
	x.LEAQ(pool, scratch)
	x.SUBQ(rest, scratch)
	window := operand.Mem{Base: scratch, Disp: 4 * x.lanes}
	if x.wide() {
		x.VMOVUPS(window, x.vector(0))
		x.VPTESTMD(x.vector(0), x.vector(0), p.mask)
	} else {
		x.VMOVUPS(window, p.mask)
	}
	var codes []int
	var labels []string
	for _, prog := range all {
		codes, labels = append(codes, prog.code), append(labels, prog.label)
	}
	x.branch(codes, labels)
	for _, prog := range all {
		p.loop(prog)
	}
}

// data writes a vector of ones and one of zeros, a window on which is a mask,
// then the programs' constants.
func (x *x86) data(all []program, pool map[string]operand.Mem) operand.Mem {
	start := x.StaticGlobal("constants" + x.name)
	x.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, word := range []operand.U32{1<<32 - 1, 0} {
		for range x.lanes {
			x.AppendDatum(word)
		}
	}
	for _, prog := range all {
		for _, in := range slices.Concat(prog.setup, prog.body) {
			bits, ok := constantBits(in.name)
			if _, seen := pool[in.name]; ok && !seen {
				pool[in.name] = start.Offset(4 * (2*x.lanes + len(pool)))
				x.AppendDatum(operand.U32(bits))
			}
		}
	}
	return start
}

func (p *x86Pass) loop(prog program) {
	ref := func(suffix string) operand.LabelRef { return operand.LabelRef(prog.label + suffix) }
	p.Label(prog.label)
	for _, in := range prog.setup {
		p.emit(in, false)
	}
	p.rows, p.column = map[string]reg.Register{}, p.GP64()
	for _, name := range prog.operands {
		p.rows[name] = p.get(name)
	}
	index, left, whole := p.get("index"), p.get("rows"), p.get("whole")

	p.Label(prog.label + "Row")
	if a, ok := p.rows["a"]; ok {
		p.MOVLQSX(operand.Mem{Base: index}, a)
		p.IMULQ(p.field("aStride"), a)
		p.ADDQ(p.field("a"), a)
		p.ADDQ(operand.U8(4), index)
	}
	p.XORQ(p.column, p.column)
	p.TESTQ(whole, whole)
	p.JZ(ref("Rest"))

	p.Label(prog.label + "Whole")
	p.body(prog, false)
	p.ADDQ(operand.U8(4*p.lanes), p.column)
	p.CMPQ(p.column, whole)
	p.JLT(ref("Whole"))
	p.CMPQ(p.field("rest"), operand.U8(0))
	p.JEQ(ref("Next"))

	p.Label(prog.label + "Rest")
	p.body(prog, true)

	p.Label(prog.label + "Next")
	for _, name := range prog.operands {
		if name != "a" {
			p.ADDQ(p.field(name+"Stride"), p.rows[name])
		}
	}
	p.DECQ(left)
	p.JNZ(ref("Row"))
	p.finish()
}

func (p *x86Pass) at(name string) operand.Mem {
	return operand.Mem{Base: p.rows[name], Index: p.column, Scale: 1}
}

func (p *x86Pass) body(prog program, masked bool) {
	for _, in := range prog.body {
		p.emit(in, masked)
	}
	switch result := p.vector(prog.result); {
	case !masked:
		p.VMOVUPS(result, p.at("out"))
	case p.wide():
		p.VMOVUPS(result, p.mask, p.at("out"))
	default:
		p.VMASKMOVPS(result, p.mask, p.at("out"))
	}
}

func (p *x86Pass) emit(in instruction, masked bool) {
	dst := p.vector(in.dst)
	arg := func(i int) reg.Register { return p.vector(in.args[i]) }
	switch in.op {
	case opConst:
		from, ok := p.pool[in.name]
		if !ok {
			from = p.field(in.name)
		}
		p.VBROADCASTSS(from, dst)
	case opLoad:
		p.load(p.at(in.name), dst, masked)
	case opFMA:
		p.fma(arg(0), arg(1), arg(2), dst)
	case opExponent:
		p.VPSLLD(operand.U8(23), arg(0), dst)
	case opSettle:
		p.settle(arg(0), arg(1), arg(2), dst)
	default:
		// MIN and MAX return their second source when either is NaN.
		p.binary(in.op)(arg(1), arg(0), dst)
	}
}

func (p *x86Pass) binary(op opcode) func(...operand.Op) {
	table := map[opcode]func(...operand.Op){
		opAdd: p.VADDPS, opSub: p.VSUBPS, opMul: p.VMULPS, opDiv: p.VDIVPS, opMin: p.VMINPS, opMax: p.VMAXPS,
		opAnd: p.VANDPS, opAndNot: p.VANDNPS, opOr: p.VORPS,
	}
	if p.wide() {
		table[opAnd], table[opAndNot], table[opOr] = p.VPANDD, p.VPANDND, p.VPORD
	}
	return table[op]
}

func (p *x86Pass) load(from operand.Mem, dst reg.Register, masked bool) {
	switch {
	case !masked:
		p.VMOVUPS(from, dst)
	case p.wide():
		p.VMOVUPS_Z(from, p.mask, dst)
	default:
		p.VMASKMOVPS(from, p.mask, dst)
	}
}

func (p *x86Pass) fma(a, b, c, dst reg.Register) {
	switch dst {
	case c:
	case a:
		p.VFMADD213PS(c, b, dst)
		return
	case b:
		p.VFMADD213PS(c, a, dst)
		return
	default:
		p.VMOVAPS(c, dst)
	}
	p.VFMADD231PS(a, b, dst)
}

// settle overwrites v, which no formula reads again.
func (p *x86Pass) settle(v, smallest, sign, dst reg.Register) {
	p.binary(opAndNot)(v, sign, dst)
	if p.wide() {
		p.VCMPPS(notLess, smallest, dst, reg.K2)
		p.VCMPPS(unordered, v, v, reg.K3)
		p.VMOVAPS_Z(v, reg.K2, dst)
		p.VPTERNLOGD(operand.U8(0xff), dst, dst, reg.K3, dst)
		return
	}
	p.VCMPPS(notLess, smallest, dst, dst)
	p.VANDPS(v, dst, dst)
	p.VCMPPS(unordered, v, v, v)
	p.VORPS(v, dst, dst)
}
