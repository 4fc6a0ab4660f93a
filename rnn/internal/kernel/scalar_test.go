package kernel

import (
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

var everyFloat = flag.Bool("every-float", false, "check the gate functions on every float32")

func TestFMARoundsOnce(t *testing.T) {
	rng, twice := rand.New(rand.NewPCG(1, 1)), 0
	exact := func(x float32) *big.Float { return new(big.Float).SetPrec(600).SetFloat64(float64(x)) }
	for i := range 20000 {
		// Odd factors of 13 bits often put the product halfway between two
		// float32s, where an addend too small for float64 decides.
		a, b := float32(4097+2*rng.IntN(800)), float32(4097+2*rng.IntN(800))
		c := float32(math.Ldexp(rng.Float64()-0.5, 30-rng.IntN(100)))
		if i%4 == 0 {
			a, b, c = a*0x1p-80, b*0x1p-70*float32(math.Ldexp(1, -rng.IntN(30))), c*0x1p-140
		}
		sum := exact(a)
		want, _ := sum.Mul(sum, exact(b)).Add(sum, exact(c)).Float32()
		if got := fma(a, b, c); got != want {
			t.Fatalf("fma(%x, %x, %x) = %x, want %x", a, b, c, got, want)
		}
		if float32(math.FMA(float64(a), float64(b), float64(c))) != want {
			twice++
		}
	}
	if twice == 0 {
		t.Error("no case tells one rounding from two")
	}
}

var gates = []struct {
	name  string
	f     Func
	exact func(float64) float64
	bound float64
}{
	{"tanh", Tanh, math.Tanh, TanhError},
	{"sigmoid", Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, SigmoidError},
}

func evaluate(isa ISA, f Func, out, x []float32) {
	p := Pass{ISA: isa, Func: f, Cols: len(x)}
	p.Activate([]int32{0}, Rows{Data: out}, Rows{Data: x}, Rows{Data: make([]float32, len(x))})
}

func TestGatesKeepTheirErrorBounds(t *testing.T) {
	const batch = 4096
	stride := uint64(4099)
	if *everyFloat {
		stride = 1
	}
	x, y := make([]float32, batch), make([]float32, batch)
	for _, g := range gates {
		var worst float64
		var at float32
		for bits := uint64(0); bits < 1<<32; {
			for i := range x {
				x[i], bits = math.Float32frombits(uint32(bits)), bits+stride
			}
			evaluate(Supported()[0], g.f, y, x)
			for i, v := range y {
				want := g.exact(float64(x[i]))
				if math.IsNaN(want) != math.IsNaN(float64(v)) || v > 1 || v < -1 || v < 0 && want >= 0 {
					t.Fatalf("%s(%v) = %v, want %v", g.name, x[i], v, want)
				}
				if err := math.Abs(float64(v) - want); err > worst {
					worst, at = err, x[i]
				}
			}
		}
		t.Logf("%s: the worst error is %.4g, at %v", g.name, worst, at)
		if worst > g.bound {
			t.Errorf("%s: the error passes the bound of %v", g.name, g.bound)
		}
	}
}

func TestGatesAtTheirLimits(t *testing.T) {
	inf := float32(math.Inf(1))
	for _, c := range []struct {
		f       Func
		x, want float32
	}{
		{Tanh, 0, 0}, {Tanh, 0x1p-70, 0x1p-70}, {Tanh, 1e-40, 0}, {Tanh, 10, 1}, {Tanh, -10, -1}, {Tanh, inf, 1}, {Tanh, -inf, -1},
		{Sigmoid, 17, 1}, {Sigmoid, inf, 1}, {Sigmoid, -42, 0}, {Sigmoid, -inf, 0},
		{ReLU, inf, inf}, {ReLU, -inf, 0},
	} {
		for _, isa := range Supported() {
			got := []float32{0}
			if evaluate(isa, c.f, got, []float32{c.x}); got[0] != c.want {
				t.Errorf("%v: function %d of %v is %v, want %v", isa, c.f, c.x, got[0], c.want)
			}
		}
	}
}
