package main

import "math"

// sigmoid's remainder is in units of 2^-19 octaves, and so k times exp's argument.
const octave, k = 0x1p19, octave / math.Ln2

// Adding rounder rounds to an integer and leaves it, plus the exponent's bias, in the low bits.
const rounder = 0x1.8p23 + 127

// constants are explained where scalar.go uses them.
var constants = []struct {
	name  string
	value float32
}{
	{"one", 1}, {"zero", 0}, {"half", 0.5}, {"smallestNormal", 0x1p-126},

	{"tanhLimit", 10}, {"tanhScale", 2 * math.Log2E}, {"tanhRounder", rounder - 1}, {"tanhStep", -math.Ln2 / 2},
	{"tanhOdd", 15}, {"tanhSlope", 6}, {"tanhEven", -75},

	{"sigmoidLow", -45}, {"sigmoidHigh", 17}, {"sigmoidScale", -octave * math.Log2E},
	{"sigmoidRounder", octave * rounder}, {"sigmoidStep", octave * math.Log2E},
	{"sigmoidOdd", 60 * k * k}, {"sigmoidSlope", 12 * k}, {"sigmoidEven", -600 * k * k * k},
}

// bitMasks pick the sign, and the top two bits of the exponent.
var bitMasks = map[string]uint32{"signBit": 1 << 31, "topBit": 1 << 30, "secondBit": 1 << 29}

// constantBits returns a constant, or false for a field of passArgs.
func constantBits(name string) (uint32, bool) {
	if bits, ok := bitMasks[name]; ok {
		return bits, true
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
	// serial orders the nodes as their formula wrote them, which is how they run.
	serial int
}

var serials int

func constant(name string) *node { return &node{op: opConst, name: name} }
func load(operand string) *node  { return &node{op: opLoad, name: operand} }
func add(a, b *node) *node       { return apply(opAdd, a, b) }
func mul(a, b *node) *node       { return apply(opMul, a, b) }
func fma(a, b, c *node) *node    { return apply(opFMA, a, b, c) }

func apply(op opcode, args ...*node) *node {
	serials++
	return &node{op: op, args: args, serial: serials}
}

func settle(x *node) *node {
	return apply(opSettle, x, constant("smallestNormal"), constant("signBit"))
}

func clamp(x *node, low, high string) *node {
	return apply(opMin, constant(high), apply(opMax, constant(low), x))
}

// argument computes a function's argument. It may be called again, for a node that
// is the same or, where registers are short, a copy.
type argument func() *node

func tanh(x argument) *node {
	size := apply(opMin, constant("tanhLimit"), apply(opAndNot, constant("signBit"), x()))
	rounded := fma(size, constant("tanhScale"), constant("tanhRounder"))
	r := fma(apply(opSub, rounded, constant("tanhRounder")), constant("tanhStep"), size)
	odd := fma(r, r, constant("tanhOdd"))
	u := apply(opSub, apply(opExponent, rounded), constant("half"))
	t := mul(r, odd)
	even := fma(odd, constant("tanhSlope"), constant("tanhEven"))
	n := add(even, t)
	return apply(opOr, apply(opDiv, fma(n, u, t), fma(n, u, even)), apply(opAnd, constant("signBit"), x()))
}

func sigmoid(x argument) *node { return clampedSigmoid(clamp(x(), "sigmoidLow", "sigmoidHigh")) }

func clampedSigmoid(x *node) *node {
	rounded := fma(x, constant("sigmoidScale"), constant("sigmoidRounder"))
	r := fma(x, constant("sigmoidStep"), apply(opSub, rounded, constant("sigmoidRounder")))
	odd := fma(r, r, constant("sigmoidOdd"))
	power := apply(opExponent, rounded)
	even := fma(odd, constant("sigmoidSlope"), constant("sigmoidEven"))
	n := fma(r, odd, even)
	return apply(opDiv, n, fma(apply(opFNMA, r, odd, even), power, n))
}

var functionNames = []string{"Identity", "Tanh", "Sigmoid", "ReLU", "HardSigmoid"}

var functions = map[string]func(argument) *node{
	"Identity": func(x argument) *node { return x() },
	"Tanh":     tanh,
	"Sigmoid":  sigmoid,
	"ReLU":     func(x argument) *node { return apply(opMax, constant("zero"), x()) },
	"HardSigmoid": func(x argument) *node {
		return clamp(fma(x(), constant("alpha"), constant("beta")), "zero", "one")
	},
}

func alone() *node { return load("b") }
func sum() *node   { return add(load("a"), load("b")) }

// formulas are the elementwise passes: each applies one of its functions to an
// argument, and then finishes the result. pass.go says what they are for.
var formulas = []struct {
	name      string
	functions []string
	argument  argument
	finish    func(y *node) *node
}{
	{"Gate", []string{"Sigmoid", "HardSigmoid"}, sum, func(y *node) *node { return y }},
	{"Activate", []string{"Tanh", "Sigmoid", "ReLU", "HardSigmoid"}, sum, settle},
	{"Blend", []string{"Tanh", "Sigmoid", "ReLU"}, func() *node { return fma(load("p"), load("b"), load("a")) }, func(y *node) *node {
		z := load("q")
		return settle(fma(z, load("s"), mul(y, apply(opSub, constant("one"), z))))
	}},
	{"Accumulate", []string{"Identity", "Tanh", "Sigmoid", "ReLU"}, alone, func(y *node) *node {
		return settle(fma(load("q"), load("s"), mul(y, load("p"))))
	}},
	{"Scale", []string{"Identity", "Tanh", "Sigmoid", "ReLU"}, alone, func(y *node) *node {
		return settle(mul(y, load("p")))
	}},
	{"Squash", []string{"Identity"}, alone, clampedSigmoid},
}
