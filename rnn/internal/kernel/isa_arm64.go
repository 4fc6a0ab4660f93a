//go:build !purego

package kernel

// Supported lists the instruction sets of this machine, fastest first.
func Supported() []ISA { return []ISA{NEON, Portable} }

func (ISA) tile(args *tileArgs) { tileNEON(args) }
func (ISA) pass(args *passArgs) { passNEON(args) }

//go:noescape
func tileNEON(args *tileArgs)

//go:noescape
func passNEON(args *passArgs)
