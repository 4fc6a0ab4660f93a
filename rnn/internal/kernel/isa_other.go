//go:build purego || !(amd64 || arm64)

package kernel

// Supported lists the instruction sets of this machine, fastest first.
func Supported() []ISA { return []ISA{Portable} }

func (ISA) tile(*tileArgs) { panic("kernel: no assembly in this build") }
func (ISA) pass(*passArgs) { panic("kernel: no assembly in this build") }
