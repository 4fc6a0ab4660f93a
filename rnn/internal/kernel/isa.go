package kernel

import (
	"fmt"
	"strings"
)

// ISA is an instruction set.
type ISA int

// The instruction sets. AVX2 includes FMA.
const (
	Portable ISA = iota
	AVX2
	AVX512
	NEON
)

func (isa ISA) String() string { return [...]string{"portable", "avx2", "avx512", "neon"}[isa] }

// Select returns the supported instruction set of that name, or the fastest if
// the name is empty.
func Select(name string) (ISA, error) {
	var names []string
	for _, isa := range Supported() {
		if name == "" || name == isa.String() {
			return isa, nil
		}
		names = append(names, isa.String())
	}
	return Portable, fmt.Errorf("this machine has no kernel %q; it has %s", name, strings.Join(names, ", "))
}

// geometry is an instruction set's vector length and, for each of tileHeights,
// the most vectors that its registers let a tile span.
type geometry struct {
	lanes  int
	widths [len(tileHeights)]int
}
