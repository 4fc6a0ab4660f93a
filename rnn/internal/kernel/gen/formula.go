package main

import "math"

// sigmoid's remainder is in units of 2^-19 octaves, and so k times exp's argument.
const octave, k = 0x1p19, octave / math.Ln2

const rounder = 0x1.8p23 + 127

// constants are explained where scalar.go uses them.
var constants = []struct {
	name  string
	value float32
}{
	{"one", 1}, {"zero", 0}, {"half", 0.5}, {"minusHalf", -0.5}, {"smallestNormal", 0x1p-126},

	{"tanhLimit", 10}, {"tanhScale", 2 * math.Log2E}, {"rounder", rounder}, {"tanhStep", -math.Ln2 / 2},
	{"tanhOdd", 15}, {"tanhSlope", 6}, {"tanhEven", -75},

	{"sigmoidLow", -45}, {"sigmoidHigh", 17}, {"sigmoidScale", -math.Log2E}, {"sigmoidStep", octave * math.Log2E},
	{"octave", octave}, {"octaves", -octave * rounder},
	{"sigmoidOdd", 60 * k * k}, {"sigmoidSlope", 12 * k}, {"sigmoidEven", -600 * k * k * k},
}

// constantBits returns a constant, or false for a field of passArgs.
func constantBits(name string) (uint32, bool) {
	if name == "signBit" {
		return 1 << 31, true
	}
	for _, c := range constants {
		if c.name == name {
			return math.Float32bits(c.value), true
		}
	}
	return 0, false
}

type opcode int

const (
	opConst opcode = iota // a constant or a field of passArgs, in every lane
	opLoad                // a vector of the operand that the name gives
	opAdd
	opSub
	opMul
	opDiv
	opFMA      // a*b + c
	opFNMA     // c - a*b
	opMin      // NaN if b is
	opMax      // NaN if b is
	opAnd      // a & b
	opAndNot   // ^a & b
	opOr       // a | b
	opExponent // a << 23
	opSettle   // a, with zero for |a| < b and all ones for NaN; c is the sign bit
)

func (op opcode) fused() bool { return op == opFMA || op == opFNMA }

// node is a vector computed from others.
type node struct {
	op   opcode
	name string
	args []*node
	// way numbers the interleaved copies of a formula.
	way int
}

func constant(name string) *node           { return &node{op: opConst, name: name} }
func load(operand string) *node            { return &node{op: opLoad, name: operand} }
func apply(op opcode, args ...*node) *node { return &node{op: op, args: args} }
func add(a, b *node) *node                 { return apply(opAdd, a, b) }
func mul(a, b *node) *node                 { return apply(opMul, a, b) }
func fma(a, b, c *node) *node              { return apply(opFMA, a, b, c) }

func settle(x *node) *node {
	return apply(opSettle, x, constant("smallestNormal"), constant("signBit"))
}

func clamp(x *node, low, high string) *node {
	return apply(opMin, constant(high), apply(opMax, constant(low), x))
}

// pade returns the parts of a Padé approximant of exp: (even + r*odd)/(even - r*odd).
func pade(r *node, prefix string) (even, odd *node) {
	odd = fma(r, r, constant(prefix+"Odd"))
	return fma(odd, constant(prefix+"Slope"), constant(prefix+"Even")), odd
}

func tanh(x *node) *node {
	sign := constant("signBit")
	size := apply(opMin, constant("tanhLimit"), apply(opAndNot, sign, x))
	rounded := fma(size, constant("tanhScale"), constant("rounder"))
	r := fma(apply(opSub, rounded, constant("rounder")), constant("tanhStep"), size)
	even, odd := pade(r, "tanh")
	t, u := mul(r, odd), fma(apply(opExponent, rounded), constant("half"), constant("minusHalf"))
	n := add(even, t)
	return apply(opOr, apply(opDiv, fma(n, u, t), fma(n, u, even)), apply(opAnd, x, sign))
}

func sigmoid(x *node) *node {
	x = clamp(x, "sigmoidLow", "sigmoidHigh")
	rounded := fma(x, constant("sigmoidScale"), constant("rounder"))
	r := fma(x, constant("sigmoidStep"), fma(rounded, constant("octave"), constant("octaves")))
	even, odd := pade(r, "sigmoid")
	n := fma(r, odd, even)
	return apply(opDiv, n, fma(apply(opFNMA, r, odd, even), apply(opExponent, rounded), n))
}

var functionNames = []string{"Identity", "Tanh", "Sigmoid", "ReLU", "HardSigmoid"}

var functions = map[string]func(*node) *node{
	"Identity": func(x *node) *node { return x },
	"Tanh":     tanh,
	"Sigmoid":  sigmoid,
	"ReLU":     func(x *node) *node { return apply(opMax, constant("zero"), x) },
	"HardSigmoid": func(x *node) *node {
		return clamp(fma(x, constant("alpha"), constant("beta")), "zero", "one")
	},
}

// formulas are the elementwise passes, each with the functions it can apply.
// pass.go says what they are for.
var formulas = []struct {
	name      string
	functions []string
	build     func(f func(*node) *node) *node
}{
	{"Gate", []string{"Sigmoid", "HardSigmoid"}, func(f func(*node) *node) *node {
		return f(add(load("a"), load("b")))
	}},
	{"Activate", []string{"Tanh", "Sigmoid", "ReLU", "HardSigmoid"}, func(f func(*node) *node) *node {
		return settle(f(add(load("a"), load("b"))))
	}},
	{"Blend", []string{"Tanh", "Sigmoid", "ReLU"}, func(f func(*node) *node) *node {
		z := load("q")
		fresh := mul(f(fma(load("p"), load("b"), load("a"))), apply(opSub, constant("one"), z))
		return settle(fma(z, load("s"), fresh))
	}},
	{"Accumulate", []string{"Tanh", "Sigmoid", "ReLU"}, func(f func(*node) *node) *node {
		fresh := mul(f(add(load("a"), load("b"))), load("p"))
		return settle(fma(load("q"), load("s"), fresh))
	}},
	{"Scale", []string{"Identity", "Tanh", "Sigmoid", "ReLU"}, func(f func(*node) *node) *node {
		return settle(mul(f(load("b")), load("p")))
	}},
}
