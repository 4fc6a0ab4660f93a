package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMPPS.
const (
	unordered = operand.U8(3)
	notLess   = operand.U8(0x15)
)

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
		p.load(in, masked)
	case opFMA:
		p.fma(p.VFMADD213PS, p.VFMADD231PS, arg(0), arg(1), arg(2), dst)
	case opFNMA:
		p.fma(p.VFNMADD213PS, p.VFNMADD231PS, arg(0), arg(1), arg(2), dst)
	case opFMS:
		p.fma(p.VFMSUB213PS, p.VFMSUB231PS, arg(0), arg(1), arg(2), dst)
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
	return map[opcode]func(...operand.Op){
		opAdd: p.VADDPS, opSub: p.VSUBPS, opMul: p.VMULPS, opDiv: p.VDIVPS, opMin: p.VMINPS, opMax: p.VMAXPS,
	}[op]
}

func (p *x86Pass) fma(overFactor, overAddend func(...operand.Op), a, b, c, dst reg.Register) {
	switch dst {
	case c:
	case a:
		overFactor(c, b, dst)
		return
	case b:
		overFactor(c, a, dst)
		return
	default:
		p.VMOVAPS(c, dst)
	}
	overAddend(a, b, dst)
}

// settle overwrites v, which no formula reads again.
func (p *x86Pass) settle(v, smallest, sign, dst reg.Register) {
	if p.wide() {
		p.VPANDND(v, sign, dst)
		p.VCMPPS(notLess, smallest, dst, reg.K2)
		p.VCMPPS(unordered, v, v, reg.K3)
		p.VMOVAPS_Z(v, reg.K2, dst)
		p.VPTERNLOGD(operand.U8(0xff), dst, dst, reg.K3, dst)
		return
	}
	p.VANDNPS(v, sign, dst)
	p.VCMPPS(notLess, smallest, dst, dst)
	p.VANDPS(v, dst, dst)
	p.VCMPPS(unordered, v, v, v)
	p.VORPS(v, dst, dst)
}
