// Package cover turns numbers into coverage. Go's fuzzer sees only which
// branches run, and a network has none that depend on its state.
package cover

//go:generate go run ./gen

// Features is how many numbers are told apart. Many more would flood the
// fuzzer's queue.
const Features = 1024

// Set is the features that one input has shown.
type Set struct {
	seen [Features]bool
	// last keeps the switch from being optimised away.
	last int
}

// Add reports a feature the first time only, since the fuzzer also counts how
// often a branch runs.
func (s *Set) Add(hash uint64) {
	if feature := int(hash * 0x9e3779b97f4a7c15 >> 32 % Features); !s.seen[feature] {
		s.seen[feature], s.last = true, branch(feature)
	}
}
