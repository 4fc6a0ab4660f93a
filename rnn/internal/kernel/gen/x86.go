package main

import (
	"bytes"
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 writes one of the two amd64 files. The AVX-512 one keeps to AVX512F.
type x86 struct {
	target
	*build.Context
	// args points to the current function's argument struct, named argType.
	args    reg.Register
	argType string
}

func (t target) x86File() ([]byte, error) {
	x := &x86{target: t, Context: build.NewContext()}
	x.ConstraintExpr("!purego")
	x.tiles()
	x.passes()
	file, err := x.Result()
	if err != nil {
		return nil, err
	}
	file.Includes = append(file.Includes, "go_asm.h")
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	text, err := printer.NewGoAsm(printer.Config{}).Print(file)
	_, text, _ = bytes.Cut(text, []byte("\n\n")) // avo's own header
	return text, err
}

func (x *x86) wide() bool { return x.lanes == 16 }

func (x *x86) vector(i int) reg.Register {
	spec := reg.S256
	if x.wide() {
		spec = reg.S512
	}
	return reg.Vector.Lookup(reg.Index(i), spec)
}

// begin starts the function kind+name, whose argument is a *kindArgs.
func (x *x86) begin(kind string) {
	x.Function(kind + x.name)
	x.Attributes(attr.NOSPLIT)
	x.SignatureExpr("func(args *byte)")
	x.args, x.argType = x.Load(x.Param("args"), x.GP64()), kind+"Args"
}

func (x *x86) finish() {
	x.VZEROUPPER()
	x.RET()
}

func (x *x86) field(name string) operand.Mem {
	return operand.Mem{Symbol: operand.Symbol{Name: x.argType + "_" + name}, Base: x.args}
}

func (x *x86) get(name string) reg.Register {
	r := x.GP64()
	x.MOVQ(x.field(name), r)
	return r
}

// branch jumps to the label whose code the arguments hold; codes ascend.
func (x *x86) branch(codes []int, labels []string) {
	if len(codes) == 1 {
		x.JMP(operand.LabelRef(labels[0]))
		return
	}
	mid := len(codes) / 2
	upper := fmt.Sprintf("from%dto%d", codes[mid], codes[len(codes)-1])
	x.CMPQ(x.field("code"), operand.U32(codes[mid]))
	x.JGE(operand.LabelRef(upper))
	x.branch(codes[:mid], labels[:mid])
	x.Label(upper)
	x.branch(codes[mid:], labels[mid:])
}
