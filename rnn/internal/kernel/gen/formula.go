package main

import "math"

// constants are explained where scalar.go uses them. The polynomials
// are minimax fits of relative error.
var constants = []struct {
	name  string
	value float32
}{
	{"one", 1}, {"zero", 0}, {"half", 0.5}, {"minusHalf", -0.5}, {"smallestNormal", 0x1p-126},

	{"tanhLimit", 10}, {"tanhScale", 2 * math.Log2E}, {"tanhRounder", 0x1.8p23 + 127}, {"tanhStep", -math.Ln2 / 2},
	{"tanh1", 0.6666617}, {"tanh2", 0.33333024}, {"tanh3", 0.13386635}, {"tanh4", 0.04462898},

	{"sigmoidLow", -44.4}, {"sigmoidHigh", 16.635532}, {"sigmoidScale", math.Log2E},
	{"sigmoidRounder", 0x1.8p23 + 64}, {"sigmoidStep", -math.Ln2},
	{"sigmoid0", 0x1p63}, {"sigmoid1", 0x1p63 * 0.9999997}, {"sigmoid2", 0x1p63 * 0.49999145},
	{"sigmoid3", 0x1p63 * 0.1666764}, {"sigmoid4", 0x1p63 * 0.041898414}, {"sigmoid5", 0x1p63 * 0.008290239},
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
	opMin      // NaN if b is
	opMax      // NaN if b is
	opAnd      // a & b
	opAndNot   // ^a & b
	opOr       // a | b
	opExponent // a << 23
	opSettle   // a, with zero for |a| < b and all ones for NaN; c is the sign bit
)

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

// horner takes its coefficients from the highest power down.
func horner(x *node, coefficients ...string) *node {
	sum := constant(coefficients[0])
	for _, c := range coefficients[1:] {
		sum = fma(sum, x, constant(c))
	}
	return sum
}

// reduce splits exp's argument into a power of two and a small remainder.
func reduce(x *node, prefix string) (power, rest *node) {
	rounded := fma(x, constant(prefix+"Scale"), constant(prefix+"Rounder"))
	n := apply(opSub, rounded, constant(prefix+"Rounder"))
	return apply(opExponent, rounded), fma(n, constant(prefix+"Step"), x)
}

func tanh(x *node) *node {
	sign := constant("signBit")
	s, r := reduce(apply(opMin, constant("tanhLimit"), apply(opAndNot, sign, x)), "tanh")
	p := fma(mul(r, horner(r, "tanh4", "tanh3", "tanh2", "tanh1", "one")), r, r)
	h := fma(p, s, fma(s, constant("half"), constant("minusHalf")))
	return apply(opOr, apply(opDiv, h, add(h, constant("one"))), apply(opAnd, x, sign))
}

func sigmoid(x *node) *node {
	s, r := reduce(clamp(x, "sigmoidLow", "sigmoidHigh"), "sigmoid")
	p := horner(r, "sigmoid5", "sigmoid4", "sigmoid3", "sigmoid2", "sigmoid1", "sigmoid0")
	e := mul(p, s)
	return apply(opDiv, e, add(e, constant("one")))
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
