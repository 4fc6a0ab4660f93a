//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// Supported lists the instruction sets of this machine, fastest first.
func Supported() []ISA {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return []ISA{Portable}
	case cpu.X86.HasAVX512F:
		return []ISA{AVX512, AVX2, Portable}
	default:
		return []ISA{AVX2, Portable}
	}
}

// A switch, unlike a table of functions, lets the arguments stay on the stack.

func (isa ISA) tile(args *tileArgs) {
	if isa == AVX512 {
		tileAVX512(args)
	} else {
		tileAVX2(args)
	}
}

func (isa ISA) pass(args *passArgs) {
	if isa == AVX512 {
		passAVX512(args)
	} else {
		passAVX2(args)
	}
}

//go:noescape
func tileAVX2(args *tileArgs)

//go:noescape
func tileAVX512(args *tileArgs)

//go:noescape
func passAVX2(args *passArgs)

//go:noescape
func passAVX512(args *passArgs)
