// Package expr holds scalar expressions over the ids of a word. Running a
// graph on them, instead of on numbers, leaves behind exactly what it computes,
// with every reshape, split and transpose gone.
package expr

import "math"

// Value is a known number, or a reference to a [Node] of a [Pool]. References
// hide among the NaNs, so a tensor is one flat slice whatever it holds.
type Value uint64

const (
	referenceTag Value = 0x7ffc << 48
	tagMask      Value = 0xffff << 48
	plainNaN     Value = 0x7ff8 << 48
)

const (
	// Zero and One are those numbers.
	Zero Value = 0
	One  Value = 0x3ff << 52
	// Foreign stands for whatever depends on data outside the word: the other
	// rows of a batch, or the padding past the word's length.
	Foreign = referenceTag | 1<<40
)

// Number returns the known value x.
func Number(x float64) Value {
	switch {
	case x == 0:
		return Zero
	case math.IsNaN(x):
		return plainNaN
	}
	return Value(math.Float64bits(x))
}

// Int returns the known value n.
func Int(n int) Value { return Number(float64(n)) }

// Known reports whether v is a number.
func (v Value) Known() bool { return v&tagMask != referenceTag }

// Float returns a known value, and NaN for any other.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v)) }

// AllKnown reports whether every value is a number.
func AllKnown(values []Value) bool {
	for _, v := range values {
		if !v.Known() {
			return false
		}
	}
	return true
}
