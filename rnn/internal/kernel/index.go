package kernel

import (
	"math"
	"unsafe"
)

// checkIndex panics unless r has cols values in every row that index names.
func (r *Rows) checkIndex(index []int32, cols int) {
	if int64(Ceiling(index))*int64(r.Stride) > int64(len(r.Data)-cols) {
		r.pointer(highest(index)+1, cols)
	}
}

// Ceiling is at least the highest index, and quicker to find. It takes a negative
// index as a very high one.
func Ceiling(index []int32) int {
	var bits uint64
	for ; len(index) >= 8; index = index[8:] {
		four := (*[4]uint64)(unsafe.Pointer(&index[0]))
		bits |= four[0] | four[1] | four[2] | four[3]
	}
	for _, i := range index {
		bits |= uint64(uint32(i))
	}
	return int(min(uint32(bits|bits>>32), math.MaxInt32))
}

// highest takes a negative index as a very high one.
func highest(index []int32) int {
	var a, b uint32
	for ; len(index) > 1; index = index[2:] {
		a, b = max(a, uint32(index[0])), max(b, uint32(index[1]))
	}
	for _, i := range index {
		a = max(a, uint32(i))
	}
	return int(min(max(a, b), math.MaxInt32-1))
}
