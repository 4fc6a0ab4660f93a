package kernel

import "unsafe"

// Rows is a matrix whose row i starts at Data[i*Stride]. With a Stride of zero
// every row is the same.
type Rows struct {
	Data   []float32
	Stride int
}

// NewRows returns zeroed rows, each aligned to a cache line and with room for
// a product's padding.
func NewRows(rows, cols int) Rows {
	stride := roundUp(cols, lineFloats)
	if stride > 0 && stride%256 == 0 {
		stride += lineFloats // or the rows would compete for a few cache sets
	}
	return Rows{aligned(rows * stride), stride}
}

// From returns the columns from col on.
func (r Rows) From(col int) Rows { return Rows{r.Data[col:], r.Stride} }

// Below returns the rows from row on.
func (r Rows) Below(row int) Rows { return Rows{r.Data[row*r.Stride:], r.Stride} }

// Row returns the first cols values of a row.
func (r Rows) Row(row, cols int) []float32 { return r.Data[row*r.Stride:][:cols] }

// pointer returns the address and the stride in bytes, or panics unless the
// matrix has that size. It is what keeps the assembly within bounds.
func (r *Rows) pointer(rows, cols int) (*float32, int) {
	_ = r.Data[(rows-1)*r.Stride+cols-1]
	return &r.Data[0], 4 * r.Stride
}

// Padding bounds how far past its outputs a product writes.
const Padding = lineFloats

const lineFloats = 16

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// aligned returns floats that share no cache line with anything else.
func aligned(n int) []float32 {
	data := make([]float32, roundUp(n, lineFloats)+lineFloats)
	skip := int(-uintptr(unsafe.Pointer(&data[0])) / 4 % lineFloats)
	return data[skip : skip+n : skip+n]
}
