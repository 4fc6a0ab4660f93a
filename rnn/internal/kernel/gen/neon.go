package main

import (
	"bytes"
	"fmt"
)

// arm writes the arm64 file as text, since avo knows only x86. R0 points to
// the arguments.
type arm struct{ bytes.Buffer }

func neonFile() ([]byte, error) {
	var a arm
	a.WriteString("//go:build !purego\n\n#include \"go_asm.h\"\n#include \"textflag.h\"\n")
	a.begin("tile")
	for _, s := range neon.shapes() {
		a.branch(s.code, s.label)
	}
	for _, s := range neon.shapes() {
		a.tile(s)
	}
	a.begin("pass")
	all := programs()
	for _, p := range all {
		a.branch(p.number, p.label)
	}
	for _, p := range all {
		a.loop(p.label, machine{registers: 32, pins: true}.compile(p.root, 1))
	}
	return a.Bytes(), nil
}

func (a *arm) line(format string, args ...any) { fmt.Fprintf(a, "\t"+format+"\n", args...) }
func (a *arm) label(name string)               { fmt.Fprintf(a, "\n%s:\n", name) }

func (a *arm) begin(kind string) {
	fmt.Fprintf(a, "\nTEXT ·%sNEON(SB), NOSPLIT, $0-8\n", kind)
	a.line("MOVD args+0(FP), R0")
	a.line("MOVD %sArgs_code(R0), R1", kind)
}

func (a *arm) branch(code int, label string) {
	a.line("CMP $%d, R1", code)
	a.line("BEQ %s", label)
}

// encoded is an instruction on up to three vectors that Go's assembler lacks.
type encoded struct {
	name string
	bits uint32
}

func (a *arm) word(e encoded, d, n, m int) {
	a.line("WORD $0x%08x // %s v%d, v%d, v%d", e.bits|uint32(m<<16|n<<5|d), e.name, d, n, m)
}

var (
	fmlaLane = encoded{"fmla.4s[0]", 0x4f801000}
	fneg     = encoded{"fneg.4s", 0x6ea0f800}
	facgt    = encoded{"facgt.4s", 0x6ea0ec00}
	fcmeq    = encoded{"fcmeq.4s", 0x4e20e400}
	orn      = encoded{"orn.16b", 0x4ee01c00}
	bic      = encoded{"bic.16b", 0x4e601c00}
	armOps   = map[opcode]encoded{
		opAdd: {"fadd.4s", 0x4e20d400}, opSub: {"fsub.4s", 0x4ea0d400},
		opMul: {"fmul.4s", 0x6e20dc00}, opDiv: {"fdiv.4s", 0x6e20fc00},
		opMin: {"fmin.4s", 0x4ea0f400}, opMax: {"fmax.4s", 0x4e20f400},
	}
)

// tile keeps a pointer to each input row, then each weight strip, from R4 up. R3 is
// the first row, and R19 the factors, of which R20 are left.
func (a *arm) tile(s shape) {
	sum := func(row, col int) int { return row*s.width + col }
	inputs := s.height * s.width
	weights := inputs + s.height
	// pointers takes R2 for the stride.
	pointers := func(first, count int) {
		for r := first + 1; r < first+count; r++ {
			a.line("ADD R2, R%d, R%d", r-1, r)
		}
	}
	a.label(s.label)
	a.line("MOVD tileArgs_first(R0), R3")
	a.label(s.label + "Rows")
	a.line("MOVD tileArgs_start(R0), R1")
	a.line("MOVD tileArgs_index(R0), R4")
	a.line("CBNZ R4, %sIndexed", s.label)
	for i := range inputs {
		a.line("FMOVQ %d(R1), F%d", 16*(i%s.width), i)
	}
	a.line("B %sStarted", s.label)
	a.label(s.label + "Indexed")
	a.line("MOVD tileArgs_startStride(R0), R2")
	a.line("ADD R3<<2, R4")
	for row := range s.height {
		a.line("MOVW %d(R4), R5", 4*row)
		a.line("MADD R2, R1, R5, R5")
		for col := range s.width {
			a.line("FMOVQ %d(R5), F%d", 16*col, sum(row, col))
		}
	}
	a.label(s.label + "Started")
	a.line("ADD $tileArgs_factors, R0, R19")
	a.line("MOVD tileArgs_count(R0), R20")

	a.label(s.label + "Factors")
	a.line("MOVD factorArgs_x(R19), R4")
	a.line("MOVD factorArgs_xStride(R19), R2")
	a.line("MADD R2, R4, R3, R4")
	pointers(4, s.height)
	a.line("MOVD factorArgs_w(R19), R%d", 4+s.height)
	a.line("MOVD factorArgs_wStride(R19), R2")
	pointers(4+s.height, s.width)
	a.line("MOVD factorArgs_depth(R19), R1")

	a.label(s.label + "Term")
	for col := range s.width {
		a.line("FMOVQ.P 16(R%d), F%d", 4+s.height+col, weights+col)
	}
	for row := range s.height {
		a.line("FMOVS.P 4(R%d), F%d", 4+row, inputs+row)
		for col := range s.width {
			a.word(fmlaLane, sum(row, col), weights+col, inputs+row)
		}
	}
	a.line("SUBS $1, R1")
	a.line("BNE %sTerm", s.label)
	a.line("ADD $factorArgs__size, R19")
	a.line("SUBS $1, R20")
	a.line("BNE %sFactors", s.label)

	a.line("MOVD tileArgs_limits(R0), R1")
	a.line("CBZ R1, %sClamped", s.label)
	a.line("VLD2R (R1), [V%d.S4, V%d.S4]", inputs, inputs+1)
	for i := range inputs {
		a.word(armOps[opMax], i, inputs, i)
		a.word(armOps[opMin], i, inputs+1, i)
	}
	a.label(s.label + "Clamped")
	a.line("MOVD tileArgs_out(R0), R1")
	a.line("MOVD tileArgs_outStride(R0), R2")
	a.line("MADD R2, R1, R3, R1")
	for row := range s.height {
		for col := range s.width {
			a.line("FMOVQ F%d, %d(R1)", sum(row, col), 16*col)
		}
		a.line("ADD R2, R1")
	}
	a.line("ADD $%d, R3", s.height)
	a.line("MOVD tileArgs_end(R0), R1")
	a.line("CMP R1, R3")
	a.line("BLT %sRows", s.label)
	a.line("RET")
}

// cursors are the registers that walk each operand's row.
var cursors = map[string]int{"out": 4, "a": 5, "b": 6, "p": 7, "q": 8, "s": 9}

// loop runs a row's whole vectors and then, having no masks, its other values
// one by one. R2 counts rows, R3 walks the index, and the start of each row is
// six registers above its cursor.
func (a *arm) loop(label string, p code) {
	a.label(label)
	for _, in := range p.setup {
		a.emit(in, "")
	}
	a.line("MOVD passArgs_rows(R0), R2")
	a.line("MOVD passArgs_index(R0), R3")
	for _, name := range p.operands {
		a.line("MOVD passArgs_%s(R0), R%d", name, cursors[name]+6)
	}
	a.label(label + "Row")
	for _, name := range p.operands {
		r := cursors[name]
		a.line("MOVD passArgs_%sStride(R0), R1", name)
		if name == "a" {
			a.line("MOVW.P 4(R3), R%d", r)
			a.line("MADD R1, R%d, R%d, R%d", r+6, r, r)
		} else {
			a.line("MOVD R%d, R%d", r+6, r)
			a.line("ADD R1, R%d", r+6)
		}
	}
	a.run(label, p, "whole", "FMOVQ.P", 16)
	a.run(label, p, "rest", "FMOVS.P", 4)
	a.line("SUBS $1, R2")
	a.line("BNE %sRow", label)
	a.line("RET")
}

func (a *arm) run(label string, p code, field, move string, size int) {
	label += "_" + field
	a.line("MOVD passArgs_%s(R0), R16", field)
	a.line("CBZ R16, %sDone", label)
	a.label(label)
	for _, in := range p.body {
		a.emit(in, fmt.Sprintf("%s %d", move, size))
	}
	a.line("%s F%d, %d(R%d)", move, p.results[0], size, cursors["out"])
	a.line("SUBS $%d, R16", size)
	a.line("BNE %s", label)
	a.label(label + "Done")
}

func (a *arm) emit(in instruction, load string) {
	switch in.op {
	case opConst:
		if bits, ok := constantBits(in.name); ok {
			a.line("MOVD $0x%08x, R1 // %s", bits, in.name)
		} else {
			a.line("MOVWU passArgs_%s(R0), R1", in.name)
		}
		a.line("VDUP R1, V%d.S4", in.dst)
	case opLoad:
		a.line("%s(R%d), F%d", load, cursors[in.name], in.dst)
	case opFMA, opFNMA:
		if in.dst != in.args[2] {
			a.line("VMOV V%d.B16, V%d.B16", in.args[2], in.dst)
		}
		a.line("%s V%d.S4, V%d.S4, V%d.S4", map[opcode]string{opFMA: "VFMLA", opFNMA: "VFMLS"}[in.op], in.args[0], in.args[1], in.dst)
	case opFMS:
		a.word(fneg, in.dst, in.args[2], 0)
		a.line("VFMLA V%d.S4, V%d.S4, V%d.S4", in.args[0], in.args[1], in.dst)
	case opExponent:
		a.line("VSHL $23, V%d.S4, V%d.S4", in.args[0], in.dst)
	case opSettle:
		v := in.args[0]
		a.word(facgt, in.dst, in.args[1], v)
		a.word(bic, in.dst, v, in.dst)
		a.word(fcmeq, v, v, v)
		a.word(orn, in.dst, in.dst, v)
	default:
		a.word(armOps[in.op], in.dst, in.args[0], in.args[1])
	}
}
