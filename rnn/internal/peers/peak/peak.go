// Package peak runs nothing but fused multiply-adds, to find what a core can do.
package peak

// Burn runs rounds of independent multiply-adds with the named kernel's
// vectors, and returns how many floating-point operations that was: zero for a
// kernel that it has no loop for. rounds must be positive.
func Burn(kernel string, rounds int) float64 { return float64(rounds) * burn(kernel, rounds) }
