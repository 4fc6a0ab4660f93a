package main

import (
	"slices"
	"strings"
)

// instruction is a node with its registers. An FMA's dst is its addend, one of
// its factors where the machine allows that, or none of its arguments.
type instruction struct {
	op   opcode
	name string
	way  int
	dst  int
	args []int
}

// code is a formula with its registers.
type code struct {
	// setup loads the constants that stay in registers.
	setup, body []instruction
	// results has a register for each way.
	results []int
	// operands are the arrays that the body reads, and "out".
	operands []string
}

// program is one formula with one function, ready to be emitted.
type program struct {
	label, formula, function string
	// number is passArgs.code: the formula times 8, plus the function.
	number int
	root   *node
	common bool
}

// narrowWays is the most copies of the formula that are worth running in AVX2's 16
// registers: four chains in all.
func (p program) narrowWays() int {
	if len(slices.DeleteFunc(written(p.root), func(n *node) bool { return n.op != opDiv })) > 1 {
		return 2
	}
	return 4
}

// machine is what register allocation needs to know.
type machine struct {
	registers int
	// fmaOverFactor says that an FMA can overwrite a factor.
	fmaOverFactor bool
	// pins says that constants may stay in registers.
	pins bool
}

func programs() []program {
	var all []program
	for i, formula := range formulas {
		for number, name := range functionNames {
			if common := slices.Contains(formula.common, name); common || slices.Contains(formula.rare, name) {
				all = append(all, program{
					label: strings.ToLower(formula.name) + name, formula: formula.name, function: name, number: i*8 + number,
					root: formula.build(functions[name]), common: common,
				})
			}
		}
	}
	return all
}

// compile advances ways copies of a formula together, since one alone is a
// chain of dependent operations that leaves most of a core idle. It keeps them as
// closely in step, and then as many constants in registers, as will fit.
func (m machine) compile(root *node, ways int) code {
	for share := m.registers / ways; share > 0; share-- {
		order := interleave(schedule(root), ways, share)
		var names []string
		for _, n := range order {
			for _, a := range n.args {
				if m.pins && a.op == opConst && !slices.Contains(names, a.name) {
					names = append(names, a.name)
				}
			}
		}
		for pinned := len(names); pinned >= 0; pinned-- {
			if c, used := m.allocate(order, names[:pinned]); used <= m.registers {
				return c
			}
		}
	}
	panic("a formula does not fit in the registers")
}

// schedule lists the nodes under root as they were written, less constants. A
// load comes just before its first use, so that it holds a register briefly.
func schedule(root *node) []*node {
	var order []*node
	for _, n := range written(root) {
		for _, a := range n.args {
			if a.op == opLoad && !slices.Contains(order, a) {
				order = append(order, a)
			}
		}
		order = append(order, n)
	}
	return order
}

// usedBy reports whether any of the nodes takes n.
func (n *node) usedBy(nodes []*node) bool {
	return slices.ContainsFunc(nodes, func(user *node) bool { return slices.Contains(user.args, n) })
}

// allocate gives the pinned constants the first registers, reloads the others
// once for all the ways of each use, and returns how many registers that took.
func (m machine) allocate(order []*node, pinned []string) (code, int) {
	p := code{operands: []string{"out"}}
	var busy []bool
	take := func() int {
		if !slices.Contains(busy, false) {
			busy = append(busy, false)
		}
		r := slices.Index(busy, false)
		busy[r] = true
		return r
	}
	for _, name := range pinned {
		p.setup = append(p.setup, instruction{op: opConst, name: name, dst: take()})
	}
	held, loaded, ways := map[*node]int{}, map[string]int{}, order[len(order)-1].way+1
	for i, n := range order {
		in := instruction{op: n.op, name: n.name, way: n.way}
		var dying []int
		for _, a := range n.args {
			r := held[a]
			switch {
			case a.op != opConst:
				if !a.usedBy(order[i+1:]) {
					dying = append(dying, r)
				}
			case slices.Contains(pinned, a.name):
				r = slices.Index(pinned, a.name)
			default:
				if n.way == 0 || n.alone {
					loaded[a.name] = take()
					p.body = append(p.body, instruction{op: opConst, name: a.name, way: n.way, dst: loaded[a.name]})
				}
				if r = loaded[a.name]; n.way == ways-1 || n.alone {
					dying = append(dying, r)
				}
			}
			in.args = append(in.args, r)
		}
		if in.dst = m.reuse(in, dying); in.dst < 0 {
			in.dst = take()
		}
		for _, r := range dying {
			busy[r] = r == in.dst
		}
		if n.op == opLoad && !slices.Contains(p.operands, n.name) {
			p.operands = append(p.operands, n.name)
		}
		held[n], p.body = in.dst, append(p.body, in)
	}
	for _, n := range order {
		if n.serial == order[len(order)-1].serial {
			p.results = append(p.results, held[n])
		}
	}
	return p, len(busy)
}

// reuse picks a dying argument for the result to overwrite, or returns -1.
func (m machine) reuse(in instruction, dying []int) int {
	switch {
	case len(dying) == 0 || in.op == opSettle:
		return -1
	case in.op.fused() && slices.Contains(dying, in.args[2]):
		return in.args[2]
	case in.op.fused() && !m.fmaOverFactor:
		return -1
	default:
		return dying[0]
	}
}

// interleave follows each node with its copies, except that one copy runs on alone
// while it holds more than share values.
func interleave(order []*node, ways, share int) []*node {
	var all []*node
	copies, start := map[*node][]*node{}, 0
	for end := 1; end <= len(order); end++ {
		held := slices.DeleteFunc(slices.Clone(order[:end]), func(n *node) bool { return !n.usedBy(order[end:]) })
		if len(held) > share {
			continue
		}
		for way := range ways {
			for _, n := range order[start:end] {
				c := &node{op: n.op, name: n.name, way: way, serial: n.serial, alone: end-start > 3, args: slices.Clone(n.args)}
				for i, a := range c.args {
					if a.op != opConst {
						c.args[i] = copies[a][way]
					}
				}
				copies[n], all = append(copies[n], c), append(all, c)
			}
		}
		start = end
	}
	return all
}
