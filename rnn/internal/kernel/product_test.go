package kernel

import "testing"

func TestProductEqualsThePlainLoop(t *testing.T) {
	for _, isa := range Supported() {
		lanes := geometries[isa].lanes
		// Every tile, with each remainder of the unrolled loop.
		for strips := 1; strips <= 11; strips++ {
			for i, depth := range []int{1, 2, 3, 4, 5, 8, 11} {
				checkProduct(t, isa, 15, strips*lanes-i%lanes, depth)
			}
		}
		for n := 1; n <= 25; n++ {
			checkProduct(t, isa, n, 5, 6)
			checkProduct(t, isa, n, 100, 6)
		}
		checkProduct(t, isa, 17, 110, 350)
	}
}

func checkProduct(t *testing.T, isa ISA, n, outputs, depth int) {
	t.Helper()
	value := plainValues(uint64(n * outputs * depth))
	rows, bias := make([][]float32, outputs), newFenced(1, outputs, value).Data
	for j := range rows {
		rows[j] = newFenced(1, depth, value).Data
	}
	padded := roundUp(outputs, geometries[isa].lanes)
	x, got, want := newFenced(n, depth, value), newFenced(n, padded, value), newFenced(n, padded, value)
	isa.Pack(rows, bias).Product(got.Rows, x.Rows, n)
	for i := range n {
		copy(want.Row(i, padded), got.Row(i, padded))
		for j, sum := range bias {
			for k := range depth {
				sum = fma(x.Row(i, depth)[k], rows[j][k], sum)
			}
			want.Row(i, outputs)[j] = sum
		}
	}
	if at := firstDifference(got.all, want.all, false); at >= 0 {
		t.Fatalf("%v, %d words, %d outputs, depth %d: value %d is %v, want %v", isa, n, outputs, depth, at, got.all[at], want.all[at])
	}
}

func TestProductRefusesShortRows(t *testing.T) {
	for _, isa := range Supported() {
		w := isa.Pack([][]float32{{1, 2}}, nil)
		mustPanic(t, isa.String()+" output", func() { w.Product(NewRows(1, 1), NewRows(2, 2), 2) })
		mustPanic(t, isa.String()+" input", func() { w.Product(NewRows(2, 1), Rows{make([]float32, 3), 2}, 2) })
	}
}

func TestPackDropsDenormalWeights(t *testing.T) {
	for _, isa := range Supported() {
		out := NewRows(1, 2)
		isa.Pack([][]float32{{0x1p-127}, {0x1p-126}}, nil).Product(out, Rows{Data: []float32{0x1p126}}, 1)
		if out.Data[0] != 0 || out.Data[1] != 1 {
			t.Errorf("%v: the products are %v, want 0 and 1", isa, out.Data[:2])
		}
	}
}
